#include "host/job/cgroup.h"

#include "host/cpu/cpus.h"
#include "host/fs/fs.h"
#include "host/fs/mounts.h"
#include "util/number.h"

/* Version 1 shows the lack of a limit as a number near 2^63. */
#define V1_UNLIMITED ((uint64_t)1 << 62)

/* "ID:CONTROLLER,...:NAME", where version 2 has no controllers. */
static const char *split_line(const char *line, struct strv *ret_controllers)
{
	const char *first = strchr(line, ':'), *second = first ? strchr(first + 1, ':') : NULL;

	*ret_controllers = str_split(second ? str_until(first + 1, ":") : NULL, ",");
	return second ? second + 1 : NULL;
}

struct strv cgroup_names(struct host *host, pid_t pid)
{
	struct strv names = { 0 }, controllers;

	VEC_EACH(line, str_lines(process_file(host, pid, "cgroup"))) {
		const char *name = split_line(line, &controllers);

		if (name && !streq(name, "/"))
			strv_add_once(&names, name);
	}
	return names;
}

static struct cgroup own_cgroup(struct host *host, pid_t pid, const char *controller)
{
	struct cgroup own = { 0 };
	struct strv controllers;

	VEC_EACH(line, str_lines(process_file(host, pid, "cgroup"))) {
		const char *name = split_line(line, &controllers);

		if (strv_contains(controllers, controller))
			return (struct cgroup){ name, .is_v1 = true };
		if (name && controllers.n == 0)
			own.name = name;
	}
	return own;
}

/* Returns the cgroup's path below the mount's root, or NULL if the mount does not show that cgroup. */
static const char *place_in(const struct mount *mount, const struct cgroup *cgroup, const char *controller)
{
	const char *rest = str_after(cgroup->name, streq(mount->root, "/") ? "" : mount->root);

	if (!rest || (*rest && *rest != '/') || strv_contains(str_split(rest, "/"), ".."))
		return NULL;
	if (!cgroup->is_v1)
		return streq(mount->type, "cgroup2") ? rest : NULL;
	return streq(mount->type, "cgroup") && strv_contains(str_split(mount->options, ","), controller) ? rest : NULL;
}

struct cgroups cgroups_of(struct host *host, pid_t pid, const char *controller)
{
	struct cgroup cgroup = own_cgroup(host, pid, controller);
	struct cgroups cgroups = { 0 };

	VEC_FOREACH(mount, cgroup.name ? mounts_of_caller(host) : (struct mounts){ 0 }) {
		const char *rest = place_in(mount, &cgroup, controller);
		struct strv below = str_split(rest, "/");

		if (!rest)
			continue;
		for (size_t depth = below.n + 1; depth-- > 0; cgroup.name = path_dir(cgroup.name)) {
			cgroup.dir = path_join(mount->place, strv_join((struct strv){ below.at, depth }, "/"));
			VEC_PUSH(cgroups, cgroup);
		}
		return cgroups;
	}
	if (cgroup.name && !streq(cgroup.name, "/"))
		host_note_fault(host, "the cgroup %s cannot be seen from here; run hosttune on the host itself",
				cgroup.name);
	return cgroups;
}

static const char *attribute(struct host *host, const struct cgroup *cgroup, const char *name)
{
	return fs_fleeting_line(host, path_join(cgroup->dir, name));
}

struct cpuset cgroup_cpus(struct host *host, pid_t pid, const char **ret_name)
{
	struct cpuset all = cpus_online(host), own = all, cpus;

	*ret_name = NULL;
	VEC_FOREACH(cgroup, cgroups_of(host, pid, "cpuset")) {
		const char *list =
			attribute(host, cgroup, cgroup->is_v1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective");

		if (str_is_empty(list) || !cpuset_parse_list(list, &cpus))
			continue;
		if (cpuset_equal(cpus, all) || (*ret_name && !cpuset_equal(cpus, own)))
			break;
		own = cpus;
		*ret_name = cgroup->name;
	}
	return own;
}

bool cgroup_cpu_quota(struct host *host, const struct cgroup *cgroup, struct cpu_quota *ret)
{
	struct strv max = str_split(attribute(host, cgroup, cgroup->is_v1 ? "cpu.cfs_quota_us" : "cpu.max"), " ");
	uint64_t quota_us = max.n ? number_or(max.at[0], 0) : 0;
	const char *stat = quota_us ? attribute(host, cgroup, "cpu.stat") : NULL;

	if (!stat)
		return false;
	*ret = (struct cpu_quota){ quota_us,
				   number_or(max.n > 1 ? max.at[1] : attribute(host, cgroup, "cpu.cfs_period_us"), 0),
				   number_field(stat, "nr_periods"), number_field(stat, "nr_throttled"),
				   cgroup->is_v1 ? number_field(stat, "throttled_time") :
						   number_field(stat, "throttled_usec") * 1000 };
	return ret->period_us > 0;
}

static uint64_t number_in(struct host *host, const struct cgroup *cgroup, const char *name, uint64_t fallback)
{
	return number_or(attribute(host, cgroup, name), fallback);
}

static bool read_v1_limit(struct host *host, const struct cgroup *cgroup, struct memory_limit *ret)
{
	uint64_t limit = number_in(host, cgroup, "memory.limit_in_bytes", UNLIMITED);
	const char *stat = limit < V1_UNLIMITED ? attribute(host, cgroup, "memory.stat") : NULL;

	if (!stat)
		return false;
	/* Where memory and swap together have the same limit, it is memsw.failcnt that rises. */
	*ret = (struct memory_limit){ limit, number_field(stat, "total_rss") + number_field(stat, "total_shmem"),
				      number_in(host, cgroup, "memory.failcnt", 0) +
					      number_in(host, cgroup, "memory.memsw.failcnt", 0) };
	ret->ran_out = ret->hits > 0;
	return true;
}

bool cgroup_memory_limit(struct host *host, const struct cgroup *cgroup, struct memory_limit *ret)
{
	const char *events, *stat;
	uint64_t high, limit;

	if (cgroup->is_v1)
		return read_v1_limit(host, cgroup, ret);
	high = number_in(host, cgroup, "memory.high", UNLIMITED);
	limit = number_in(host, cgroup, "memory.max", UNLIMITED);
	if (high == UNLIMITED && limit == UNLIMITED)
		return false;
	events = attribute(host, cgroup, "memory.events");
	stat = attribute(host, cgroup, "memory.stat");
	*ret = (struct memory_limit){ MIN(high, limit), number_field(stat, "anon") + number_field(stat, "shmem"),
				      number_field(events, "high") + number_field(events, "max"),
				      number_field(events, "oom") > 0 };
	ret->throttles = ret->held > high;
	return true;
}

uint64_t cgroup_kills(struct host *host, const struct cgroup *cgroup)
{
	return number_field(attribute(host, cgroup, cgroup->is_v1 ? "memory.oom_control" : "memory.events"),
			    "oom_kill");
}
