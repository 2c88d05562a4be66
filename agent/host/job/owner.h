/* A process's owner is the Slurm job, pod or container that it belongs to. */
#pragma once

#include "host/job/process.h"

/* What started a job, which decides the advice on how to give it more CPUs, memory or the like. */
enum job_kind {
	JOB_PLAIN,
	JOB_SLURM,
	JOB_POD,
	JOB_CONTAINER,
	JOB_ANY, /* not known, as when hosttune itself is in the container */
};

struct owner {
	enum job_kind kind;
	const char *title;  /* "job 4711", "pod default/trainer-0", "container 0123456789ab"; NULL for JOB_PLAIN */
	const char *cgroup; /* the base name of the cgroup that holds the whole job, or NULL */
};

struct owner owner_of(struct host *host, const struct process *process);
/* Whether the process is that Slurm daemon, and not a user's program of the same name. The process may be NULL. */
bool owner_is_slurms(struct host *host, const struct process *process, const char *daemon);
/* The Slurm job's ID, or NULL. Slurm's own processes belong to none. */
const char *owner_slurm_job(struct host *host, const struct process *process);
/* Whether the process is in a container or pod whose ID starts with `id`, or whose container's cgroup has that name. */
bool owner_is_container(struct host *host, const struct process *process, const char *id);
