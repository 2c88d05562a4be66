/* The processes that the drivers list on each GPU: NVML's, and those of amdgpu's KFD. */
#pragma once

#include <sys/types.h>

#include "host/pci/pci.h"

struct gpu_user {
	pid_t pid;
	struct pci_device *gpu;
	uint64_t bytes; /* of the GPU's memory; 0 if that is not known */
};

struct gpu_users {
	VEC(struct gpu_user) list; /* a process may be there twice for one GPU */
	const char *unseen;        /* why the list may lack some processes, or NULL */
	const char *broken;        /* the same reason, if it is a GPU that does not answer; or NULL */
};

struct gpu_users gpu_users_read(struct host *host);
