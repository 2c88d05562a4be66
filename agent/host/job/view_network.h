/* The RDMA ports and the interfaces that a process can use, which in a container may not be the host's. */
#pragma once

#include "host/job/view.h"

struct seen_port {
	const char *name; /* of its adapter, or of the interface */
	long number;      /* -1 for an interface */
	bool is_up;
	const char *link_layer; /* an RDMA port's: "InfiniBand", "Ethernet" or, for EFA, "Unknown" */
};

VEC_NAMED(seen_ports, struct seen_port);

/* Leaves out the ports through which NVSwitches are managed. */
struct seen_ports view_rdma_ports(struct view *view);
struct seen_ports view_interfaces(struct view *view);
