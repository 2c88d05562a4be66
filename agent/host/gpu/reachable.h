/* The GPUs that this process can open: without those that a container or a job's cgroup hides. */
#pragma once

#include "host/pci/pci.h"

/* A unit is what a runtime counts as one GPU. On AMD's GPUs, each compute partition is a unit. */
struct gpu_unit {
	struct pci_device *device; /* NULL if it is not known, as are the members below */
	const char *uuid;
	const char *file;    /* its device file in /dev */
	const char *kfd_dir; /* its node in KFD, amdgpu's compute driver */
};

VEC_NAMED(gpu_units, struct gpu_unit);

struct reachable_gpus {
	struct gpu_units nvidia; /* in address order */
	struct gpu_units amd;    /* in ROCm's order, which is the one in which the driver found them */
};

/* Returns all the AMD units that KFD shows this process, whether or not it can open them. */
struct gpu_units kfd_units(struct host *host);
struct reachable_gpus reachable_units(struct host *host);
/*
 * Returns whole GPUs, as nvidia-smi or else amd-smi numbers them for this process. If the process can open none,
 * returns all of the host's GPUs.
 */
struct pci_list reachable_gpus(struct host *host);
