#include <time.h>

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "util/number.h"

#define UNKNOWN_DISTANCE 255

bool cpus_read(struct host *host, const char *dir, const char *list, const char *mask, struct cpuset *ret)
{
	const char *text = fs_attribute(host, dir, list);
	bool is_mask = !text && mask;

	if (is_mask)
		text = fs_attribute(host, dir, mask);
	if (!text || streq(text, "(null)")) /* how some kernels print a mask that was never set */
		return false;
	if (is_mask ? cpuset_parse_mask(text, ret) : cpuset_parse_list(text, ret))
		return true;
	host_note_fault(host, "%s/%s does not hold a set of CPUs", dir, is_mask ? mask : list);
	return false;
}

/* The N of "cpuN" or "nodeN". */
static bool numbered(const char *name, const char *prefix, unsigned *ret)
{
	uint64_t number = number_or(str_after(name, prefix), UINT64_MAX);

	*ret = (unsigned)number;
	return number <= CPUSET_MAX;
}

struct cpuset cpus_online(struct host *host)
{
	struct cpuset *online = host->cache.online;

	if (online)
		return *online;
	online = host->cache.online = NEW(struct cpuset);
	if (!cpus_read(host, CPU_DIR, "online", NULL, online)) {
		unsigned cpu;

		VEC_EACH(name, fs_list(host, CPU_DIR))
			if (numbered(name, "cpu", &cpu) &&
			    !streq(fs_line(host, str_fmt(CPU_DIR "/%s/online", name)), "0"))
				cpuset_add(online, cpu);
	}
	return *online;
}

unsigned cpus_last_possible(struct host *host)
{
	struct cpuset possible;

	if (!cpus_read(host, CPU_DIR, "possible", NULL, &possible))
		possible = cpus_online(host);
	return cpuset_is_empty(possible) ? 0 : cpuset_nth(possible, cpuset_count(possible) - 1);
}

struct cpuset cpus_usable(struct host *host)
{
	struct cpuset usable = cpus_online(host), reserved;

	FOREACH_WORD(name, WORDS("isolated", "nohz_full"))
		if (cpus_read(host, CPU_DIR, name, NULL, &reserved))
			usable = cpuset_minus(usable, reserved);
	return usable;
}

const char *cpus_info(struct host *host, const char *field)
{
	if (!host->cache.cpuinfo)
		host->cache.cpuinfo = fs_head(host, "/proc/cpuinfo");
	return str_field(host->cache.cpuinfo, field);
}

struct strv cpus_policies(struct host *host)
{
	struct strv policies = fs_glob(host, CPU_DIR "/cpufreq/policy[0-9]*");

	return policies.n ? policies : fs_glob_parts(host, CPU_DIR "/cpu[0-9]*/cpufreq");
}

struct nodes nodes_list(struct host *host)
{
	struct nodes *nodes = host->cache.nodes;

	if (nodes)
		return *nodes;
	nodes = host->cache.nodes = NEW(struct nodes);
	VEC_EACH(name, fs_list(host, NODE_DIR)) {
		struct node node = { .dir = str_fmt(NODE_DIR "/%s", name) };

		if (!numbered(name, "node", &node.id))
			continue;
		if (cpus_read(host, node.dir, "cpulist", "cpumap", &node.cpus))
			node.cpus = cpuset_and(node.cpus, cpus_online(host));
		VEC_PUSH(*nodes, node);
	}
	return *nodes;
}

const struct node *nodes_find(struct host *host, int id)
{
	VEC_FOREACH(node, nodes_list(host))
		if ((int)node->id == id)
			return node;
	return NULL;
}

uint64_t nodes_distance(struct host *host, const struct node *from, const struct node *to)
{
	struct strv distances = str_split(fs_attribute(host, from->dir, "distance"), BLANKS);
	struct nodes nodes = nodes_list(host);

	if (from->id == to->id)
		return 0;
	/* The columns go by position among the nodes, not by id. */
	for (size_t i = 0; i < nodes.n && distances.n == nodes.n; i++)
		if (nodes.at[i].id == to->id)
			return number_or(distances.at[i], UNKNOWN_DISTANCE);
	return UNKNOWN_DISTANCE;
}

struct cpuset nodes_nearest_cpus(struct host *host, const struct node *from, struct cpuset among)
{
	struct cpuset nearest = { 0 };
	uint64_t best = UINT64_MAX;

	VEC_FOREACH(node, nodes_list(host)) {
		struct cpuset cpus = cpuset_and(node->cpus, among);
		uint64_t distance = cpuset_is_empty(cpus) ? UINT64_MAX : nodes_distance(host, from, node);

		if (distance < best) {
			best = distance;
			nearest = cpus;
		}
	}
	return nearest;
}

unsigned cpus_ticks_per_second(const struct host *host)
{
	struct timespec tick;

	if (!host_has(host, HAS_REAL_KERNEL) || clock_getres(CLOCK_MONOTONIC_COARSE, &tick) < 0 || tick.tv_nsec == 0)
		return 0;
	return (unsigned)((1000000000 + tick.tv_nsec / 2) / tick.tv_nsec);
}

const char *cpus_bias_number(const char *name)
{
	static const char *const biases[][2] = {
		{ "performance", "0" }, { "balance-performance", "4" }, { "normal", "6" }, { "balance-power", "8" },
		{ "power", "15" },
	};

	for (size_t i = 0; i < ELEMENTSOF(biases); i++)
		if (streq(name, biases[i][0]))
			return biases[i][1];
	return NULL;
}

/* On some models intel_pstate gives the names other numbers; see intel_epp_default in that driver. */
const char *cpus_preference_name(struct host *host, const char *number)
{
	static const char *const names[] = { "performance", "balance_performance", "balance_power", "power" };
	static const struct scale {
		uint64_t model; /* in family 6 */
		uint64_t numbers[ELEMENTSOF(names)];
	} scales[] = {
		{ 0, { 0, 128, 192, 255 } },    /* any other */
		{ 0x8f, { 0, 32, 192, 255 } },  /* Sapphire Rapids */
		{ 0xcf, { 0, 32, 192, 255 } },  /* Emerald Rapids */
		{ 0x9a, { 0, 102, 192, 255 } }, /* Alder Lake, mobile */
		{ 0xaa, { 16, 64, 179, 255 } }, /* Meteor Lake */
		{ 0xc6, { 16, 64, 179, 255 } }, /* Arrow Lake */
	};
	uint64_t wanted = number_or(number, UINT64_MAX);
	const struct scale *scale = &scales[0];

	if (wanted > 255)
		return NULL;
	for (size_t i = 1; i < ELEMENTSOF(scales); i++)
		if (streq(cpus_info(host, "cpu family"), "6") &&
		    number_or(cpus_info(host, "model"), 0) == scales[i].model)
			scale = &scales[i];
	for (size_t i = 0; i < ELEMENTSOF(names); i++)
		if (scale->numbers[i] == wanted)
			return names[i];
	return NULL;
}
