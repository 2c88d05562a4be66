/* Rules that pick whole cores, such as "first 2 per package". */
#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "util/number.h"

bool core_rule_parse(const char *text, struct core_rule *ret)
{
	const char *plain = strv_join(str_split(text, BLANKS), " "), *rest = str_after(plain, "all but ");
	struct strv words = str_split(str_or(rest, plain), " ");
	uint64_t count = words.n == 4 ? number_or(words.at[1], 0) : 0;

	if (count == 0 || count > CPUSET_MAX || !streq(words.at[0], "first") || !streq(words.at[2], "per"))
		return false;
	*ret = (struct core_rule){ rest, streq(words.at[3], "node"), (unsigned)count };
	return ret->per_node || streq(words.at[3], "package");
}

static const char *group_of(struct host *host, unsigned cpu, bool per_node)
{
	if (!per_node)
		return fs_line(host, str_fmt(CPU_DIR "/cpu%u/topology/physical_package_id", cpu));
	VEC_FOREACH(node, nodes_list(host))
		if (cpuset_has(node->cpus, cpu))
			return node->dir;
	return "";
}

struct cpuset core_rule_cpus(struct host *host, struct core_rule rule)
{
	struct cpuset online = cpus_online(host), first = { 0 };
	struct map taken = { 0 };

	CPUSET_FOREACH(cpu, online) {
		const char *dir = str_fmt(CPU_DIR "/cpu%d/topology", cpu),
			   *group = group_of(host, (unsigned)cpu, rule.per_node);
		struct cpuset core;
		unsigned *count;

		if (!group || !cpus_read(host, dir, "thread_siblings_list", "thread_siblings", &core)) {
			host_note_fault(host, "%s does not tell the CPU's core and package", dir);
			break;
		}
		count = MAP_ENSURE(&taken, group, 0U);
		if (*count < rule.count && !cpuset_has(first, (unsigned)cpu)) {
			first = cpuset_or(first, core);
			++*count;
		}
	}
	return rule.all_but ? cpuset_minus(online, first) : cpuset_and(online, first);
}
