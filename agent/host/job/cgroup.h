/* The cgroups that a process is in, and their limits, under version 1 or 2. */
#pragma once

#include "host/job/process.h"
#include "util/cpuset.h"

struct cgroup {
	const char *name; /* as /proc/PID/cgroup has it */
	const char *dir;
	bool is_v1;
};

VEC_NAMED(cgroups, struct cgroup);

/*
 * Returns the process's own cgroup for that controller, and then each ancestor, as far as they can be seen
 * from here.
 */
struct cgroups cgroups_of(struct host *host, pid_t pid, const char *controller);
/* Returns the names of the process's cgroups in all hierarchies, except those that are the root. */
struct strv cgroup_names(struct host *host, pid_t pid);

/*
 * Returns the CPUs that the process's cpuset allows. *ret_name is the highest cgroup that allows just those CPUs. If no
 * cpuset confines the process, returns all online CPUs, and sets *ret_name to NULL.
 */
struct cpuset cgroup_cpus(struct host *host, pid_t pid, const char **ret_name);

struct cpu_quota {
	uint64_t quota_us, period_us;
	uint64_t periods, throttled_periods;
	uint64_t throttled_ns; /* summed over the CPUs */
};

struct memory_limit {
	uint64_t limit; /* the lower of the hard limit and memory.high, which throttles */
	uint64_t held;  /* anonymous and shared memory, which unlike the page cache cannot be dropped */
	uint64_t hits;  /* how often memory was reclaimed at the limit */
	bool ran_out;   /* the cgroup has run out; otherwise a kill was for the whole host's lack of memory */
	bool throttles; /* the cgroup holds more than memory.high now */
};

/* Both return false if the cgroup sets no such limit. */
bool cgroup_cpu_quota(struct host *host, const struct cgroup *cgroup, struct cpu_quota *ret);
bool cgroup_memory_limit(struct host *host, const struct cgroup *cgroup, struct memory_limit *ret);
/* Returns how many processes in the cgroup the OOM killer has killed. Version 2 counts the cgroups below it too. */
uint64_t cgroup_kills(struct host *host, const struct cgroup *cgroup);
