/* What has been found of each rank, for a table. */
#pragma once

#include <sys/types.h>

#include "host/host.h"
#include "util/cpuset.h"

struct rank_row {
	const char *job, *program;
	pid_t pid;
	struct strv devices;            /* the PCI addresses of its devices */
	struct cpuset gpus;             /* the numbers of its GPUs */
	struct strv adapters;           /* the NIC nearest to each GPU */
	const char *cpus;               /* NULL if they could not be read */
	const struct placement *memory; /* NULL if it could not be read */
	int waiting_per_cent;           /* how much of its time it waits for a CPU, or -1 */
};

VEC_NAMED(rank_rows, struct rank_row);

/* Returns a row for each rank of the host's jobs. It uses the sample that a check has taken, and takes none itself. */
struct rank_rows ranks_describe(struct host *host);
