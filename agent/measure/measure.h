/*
 * Measures the host that this process runs on. A probe is one short timing, such as that of a copy to a GPU. The probes
 * need no root, and change no setting.
 */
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

/* A figure is one measured value of a metric, for one target. */
struct figure {
	enum metric metric;
	const char *target; /* "node 0 from node 1", "GPU3 near"; or NULL for the host */
	double value;
	/* Each of these is -1 where it does not apply. */
	int gpu, cpu_node, memory_node;
	unsigned gpu_model; /* the GPU's PCI device id */
	/* Where the host's memory was, seen from the GPU: "near" or "far"; NULL if the GPU's node is not known. */
	const char *side;
	double link_share; /* the value as a share of what the GPU's PCIe link can carry, or 0 */
	bool is_below_twins;
};

/* An omission is something that was not measured, with the reason. */
struct omission {
	const char *target, *why;
	bool is_failure; /* the probe was tried, and went wrong */
};

VEC_NAMED(omissions, struct omission);

struct measurement {
	VEC(struct figure) figures;
	struct omissions omissions;
	struct strv warnings;
};

struct figure *measurement_add(struct measurement *measurement, enum metric metric, const char *target, double value);
/*
 * Returns a name such as "copy_to_gpu GPU3 near". The name is the same in every measurement of a host, and unique
 * within one measurement.
 */
const char *figure_name(const struct figure *figure);

struct measured_gpu {
	struct pci_device *device;
	unsigned index; /* nvidia-smi's */
	const char *uuid;
	bool is_named; /* by --gpu */
};

VEC_NAMED(measured_gpus, struct measured_gpu);

/*
 * Chooses the GPUs that named lists, which is the value of --gpu. If named is NULL, chooses the idle GPUs, and adds an
 * omission for each of the others (gpus.c).
 */
int measure_choose_gpus(struct host *host, const char *named, struct measured_gpus *ret, struct omissions *omissions,
			struct error *error);
void measure_host(struct host *host, struct measured_gpus gpus, struct measurement *measurement);

struct places;
/* The last part of measure_host(): times copies between the host's memory and each GPU (copies.c). */
void measure_copies(struct host *host, struct measured_gpus gpus, struct places places,
		    struct measurement *measurement);
