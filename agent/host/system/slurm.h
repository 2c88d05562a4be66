/* What slurm.conf says. */
#pragma once

#include <sys/types.h>

#include "host/host.h"

struct slurm_memlock {
	const char *path;  /* of slurm.conf; NULL if the host has none */
	const char *place; /* the place that gives jobs the submitting host's limit, or NULL if none does */
	const char *cure;  /* what to change there, so that jobs get slurmd's limit */
};

/* Returns the slurm.conf that this slurmd was told to read, or else the one under its install prefix; or NULL. */
const char *slurm_conf_of(struct host *host, pid_t slurmd);
/* Reads the slurm.conf at `likely`, which may be NULL, or else the one where distributions put it. */
struct slurm_memlock slurm_memlock_read(struct host *host, const char *likely);
