/* A placement says which NUMA nodes hold a process's own memory: what is resident, and neither shared nor a file's. */
#pragma once

#include "host/job/job.h"

struct node_share {
	unsigned node;
	uint64_t bytes;
};

struct placement {
	VEC(struct node_share) shares; /* of the nodes that have CPUs, in their order */
	uint64_t bytes;
};

/*
 * Returns the rank's placement, which is cached in the rank. Returns NULL after a fault, or if the process
 * has ended.
 */
const struct placement *placement_of(struct host *host, struct rank *rank);
