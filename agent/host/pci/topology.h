/* Where the GPUs and NICs are, and how each reaches the others. */
#pragma once

#include "host/gpu/nvml.h"

/* A route is the way between two devices on the bus. These are nvidia-smi's terms, nearest first. */
enum route {
	ROUTE_SELF,
	ROUTE_PIX,
	ROUTE_PXB,
	ROUTE_PHB,
	ROUTE_NODE,
	ROUTE_SYS
};

/* An endpoint is a GPU or a NIC, with its place on the bus. */
struct endpoint {
	struct pci_device *device;
	const char *label; /* GPU0, NIC3 */
	unsigned index;
	bool is_gpu, is_rdma;
	bool manages_switches;
	int node; /* -1 if not known */
	struct cpuset cpus;
	struct pci_list ports;               /* the bridges above it, nearest first */
	struct strv names;                   /* a NIC's RDMA devices and interfaces */
	const struct nvml_link_end *nvlinks; /* NVML_MAX_LINKS of them, or NULL */
	struct endpoint *nearest;            /* for a GPU: its nearest NIC */
	unsigned nearest_to;                 /* for a NIC: how many GPUs have it as their nearest */
};

struct topology {
	VEC(struct endpoint *) endpoints; /* the GPUs, then RDMA NICs, then the other NICs; each in address order */
	const char *warning;
};

/* Like topology_read(), but without the NVLinks, and so without asking NVML. */
struct topology topology_of_bus(struct host *host);
struct topology topology_read(struct host *host);
/* Returns what `nvidia-smi topo -m` would show for the pair, such as "X", "PIX" or "NV18". */
const char *topology_cell(const struct endpoint *a, const struct endpoint *b);
