/* Short probes of the host that this process runs on. They need no root, and change no setting. */
#pragma once

#include "host/pci/pci.h"

enum metric {
	METRIC_WAKEUP_MEDIAN,
	METRIC_WAKEUP_P99,
	METRIC_FIRST_TOUCH,
	METRIC_FIRST_TOUCH_SMALL,
	METRIC_FIRST_TOUCH_HUGE,
	METRIC_MEMORY_READ,
	METRIC_COPY_TO_GPU,
	METRIC_COPY_FROM_GPU,
	METRIC_ROUND_TRIP,
};

struct metric_row {
	const char *name, *unit;
	const char *title; /* for people */
};

extern const struct metric_row metrics[];

struct figure {
	enum metric metric;
	const char *target; /* "node 0 from node 1", "GPU3 near"; or NULL for the host */
	double value;
	/* Each of these is -1 where it does not apply. */
	int gpu, cpu_node, memory_node;
	unsigned gpu_model; /* its PCI id */
	const char *side;   /* of a GPU: "near", "far", or NULL where its node is not known */
	double link_share;  /* of what the GPU's PCIe link can carry, or 0 */
	bool is_below_twins;
};

/* Something that was not measured. */
struct omission {
	const char *target, *why;
	bool is_failure; /* it was tried, and went wrong */
};

VEC_NAMED(omissions, struct omission);

struct measurement {
	VEC(struct figure) figures;
	struct omissions omissions;
	struct strv warnings;
};

struct figure *measurement_add(struct measurement *measurement, enum metric metric, const char *target, double value);
/* "copy_to_gpu GPU3 near": the same in every measurement of a host, and unique in one. */
const char *figure_name(const struct figure *figure);

struct measured_gpu {
	struct pci_device *device;
	unsigned index; /* nvidia-smi's */
	const char *uuid;
	bool is_named; /* by --gpu */
};

VEC_NAMED(measured_gpus, struct measured_gpu);

/* The GPUs that --gpu names or, for NULL, those that are idle; the others become omissions (gpus.c). */
int measure_choose_gpus(struct host *host, const char *named, struct measured_gpus *ret, struct omissions *omissions,
			struct error *error);
void measure_host(struct host *host, struct measured_gpus gpus, struct measurement *measurement);

struct places;
/* Its last part: copies between the host's memory and each GPU (copies.c). */
void measure_copies(struct host *host, struct measured_gpus gpus, struct places places,
		    struct measurement *measurement);
