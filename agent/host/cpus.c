#include "host/cpus.h"

#include "host/fs.h"
#include "util/number.h"

struct cpus {
	struct cpuset online, usable;
	struct nodes nodes;
	bool has_online, has_usable, has_nodes;
};

static struct cpus *cached(struct host *host)
{
	if (!host->cache.cpus)
		host->cache.cpus = NEW(struct cpus);
	return host->cache.cpus;
}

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
	struct cpus *cpus = cached(host);

	if (!cpus->has_online && !cpus_read(host, CPU_DIR, "online", NULL, &cpus->online)) {
		struct strv names = fs_list(host, CPU_DIR);
		unsigned cpu;

		VEC_EACH(name, names)
			if (numbered(name, "cpu", &cpu) &&
			    !streq(fs_line(host, str_fmt(CPU_DIR "/%s/online", name)), "0"))
				cpuset_add(&cpus->online, cpu);
	}
	cpus->has_online = true;
	return cpus->online;
}

struct cpuset cpus_usable(struct host *host)
{
	struct cpus *cpus = cached(host);
	struct cpuset reserved;

	if (cpus->has_usable)
		return cpus->usable;
	cpus->usable = cpus_online(host);
	FOREACH_WORD(name, WORDS("isolated", "nohz_full"))
		if (cpus_read(host, CPU_DIR, name, NULL, &reserved))
			cpus->usable = cpuset_minus(cpus->usable, reserved);
	cpus->has_usable = true;
	return cpus->usable;
}

struct strv cpus_policies(struct host *host)
{
	struct strv policies = fs_glob(host, CPU_DIR "/cpufreq/policy[0-9]*");

	return policies.n ? policies : fs_glob(host, CPU_DIR "/cpu[0-9]*/cpufreq");
}

struct nodes nodes_list(struct host *host)
{
	struct cpus *cpus = cached(host);
	struct strv names;

	if (cpus->has_nodes)
		return cpus->nodes;
	names = fs_list(host, NODE_DIR);
	VEC_EACH(name, names) {
		struct node node = { .dir = str_fmt(NODE_DIR "/%s", name) };

		if (!numbered(name, "node", &node.id))
			continue;
		if (cpus_read(host, node.dir, "cpulist", "cpumap", &node.cpus))
			node.cpus = cpuset_and(node.cpus, cpus_online(host));
		VEC_PUSH(cpus->nodes, node);
	}
	cpus->has_nodes = true;
	return cpus->nodes;
}

const struct node *nodes_find(struct host *host, int id)
{
	struct nodes nodes = nodes_list(host);

	VEC_FOREACH(node, nodes)
		if ((int)node->id == id)
			return node;
	return NULL;
}

struct cpuset nodes_nearest_cpus(struct host *host, const struct node *from, struct cpuset among)
{
	struct strv distances = str_split(str_or(fs_attribute(host, from->dir, "distance"), ""), BLANKS);
	struct nodes nodes = nodes_list(host);
	struct cpuset nearest = { 0 };
	uint64_t best = UINT64_MAX;

	/* The columns go by position among the nodes, not by id. */
	for (size_t i = 0; i < nodes.n; i++) {
		struct cpuset cpus = cpuset_and(nodes.at[i].cpus, among);
		uint64_t distance = number_or(distances.n == nodes.n ? distances.at[i] : NULL, 255);

		if (nodes.at[i].id == from->id)
			distance = 0;
		if (!cpuset_is_empty(cpus) && distance < best) {
			best = distance;
			nearest = cpus;
		}
	}
	return nearest;
}

bool meminfo_bytes(struct host *host, const char *dir, const char *field, uint64_t *ret)
{
	const char *at = strstr(str_or(fs_attribute(host, dir, "meminfo"), ""), str_fmt("%s:", field));
	uint64_t kib;

	if (!at)
		return false;
	at += strlen(field) + 1;
	if (!number_parse(str_until(at + strspn(at, " "), BLANKS), &kib))
		return false;
	*ret = kib * 1024;
	return true;
}
