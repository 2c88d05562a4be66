/* Which GPUs a rank of a job works with, by its environment and the rules of CUDA and ROCm. */
#pragma once

#include "host/pci/pci.h"
#include "host/system/launcher.h"

struct rank_gpus {
	struct pci_list devices; /* a GPU may be listed twice */
	const char *doubt;       /* if not NULL, why it is not known which of these GPUs the rank uses */
};

/* Picks among the GPUs that this process can open. If the result has no devices, it always has a doubt. */
struct rank_gpus rank_gpus(struct host *host, struct strv environment, struct local_rank rank);
