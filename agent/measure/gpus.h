/* Which GPUs may be measured. */
#pragma once

#include "host/pci/pci.h"
#include "measure/figures.h"

struct measured_gpu {
	struct pci_device *device;
	unsigned index; /* nvidia-smi's */
	const char *uuid;
	bool is_named; /* by --gpu */
};

VEC_NAMED(measured_gpus, struct measured_gpu);

/* The GPUs that --gpu names or, for NULL, those that are idle; the others become omissions. */
int measure_choose_gpus(struct host *host, const char *named, struct measured_gpus *ret, struct omissions *omissions,
			struct error *error);
