/* A sample is what the ranks do in about a second. Taking one reads only counters that the kernel keeps anyway. */
#pragma once

#include "host/job/cgroup.h"
#include "host/job/job.h"

/* A load sums those threads of a rank that wanted a CPU, and that are allowed the same set of CPUs. */
struct load {
	struct cpuset cpus;
	uint64_t ran_ns, waited_ns;
};

struct quota_sample {
	struct cgroup cgroup;
	struct cpu_quota before, after;
};

struct limit_sample {
	struct cgroup cgroup;
	struct memory_limit before, after;
};

struct rank_sample {
	uint64_t length_ns;
	VEC(struct load) loads;
	VEC(struct quota_sample *) quotas; /* from the rank's own cgroup upwards */
	VEC(struct limit_sample *) limits; /* in the same order */
	uint64_t major_faults;
	uint64_t reaped_ns; /* the CPU time of children that ended meanwhile, whose waiting time is lost */
	const char *cpu_fault, *memory_fault; /* why that half of the sample is missing, or NULL */
};

/* The first call samples all of the host's jobs at once. */
const struct rank_sample *sample_of(struct host *host, const struct rank *rank);
