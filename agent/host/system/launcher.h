/* What the program that started a job, such as mpirun, srun or torchrun, has told one of its processes. */
#pragma once

#include <sys/types.h>

#include "util/str.h"

#define RANK_UNKNOWN UINT64_MAX

/* A process's place among those of its job on this host. */
struct local_rank {
	uint64_t number;    /* RANK_UNKNOWN if only its place in the whole job is known, or not even that */
	uint64_t count;     /* of the job's processes here, or 0 if that is not known */
	bool is_slurm_task; /* Slurm started it directly, so Slurm's variables about GPUs describe this process */
};

/* Returns the variable's value, or NULL if it is not set. An environment is a list of NAME=VALUE. */
const char *environment_get(struct strv environment, const char *name);

/*
 * Gives the local rank that the process's innermost launcher has set in `environment`, which must be that process's.
 * Returns false if the process has no launcher.
 */
bool launcher_rank(pid_t pid, struct strv environment, struct local_rank *ret);
/* "LOCAL_RANK, ... or SLURM_LOCALID" */
const char *launcher_variables(void);
