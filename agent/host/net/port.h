/* The places where a cable ends: the ports of RDMA devices, and the interfaces of other NICs. */
#pragma once

#include "host/pci/pci.h"

#define RDMA_CLASS_DIR "/sys/class/infiniband"

struct port {
	const char *name;          /* as its tools have it: "mlx5_3/1", or "ens1" without RDMA */
	const char *dir;           /* an RDMA port's folder, or NULL */
	const char *netdev;        /* its interface's folder, or NULL */
	struct pci_device *device; /* NULL for a port in software or on another bus, a bond or a VLAN */
	const char *target;        /* for reports; it is the same on a host of the same make */
};

VEC_NAMED(ports, struct port *);

struct port_status {
	const char *state;    /* "active", "down", "init" or "armed"; NULL if it is not known */
	const char *physical; /* an RDMA port's, as "LinkUp" or "Polling"; or NULL */
	bool is_active;
	bool is_silent;     /* its adapter answers with an error */
	bool has_link;      /* or is training one */
	bool has_rate;      /* it is active, and tells */
	unsigned rate_gbps; /* rounded down; 0 without a rate. That of a bond's member is its own */
};

struct port_errors {
	bool has_counters;       /* at least one of them answered */
	bool has_silent_counter; /* one is there, and did not answer */
	uint64_t losses;         /* of its link, not counting those that hosttune has caused */
	uint64_t sum;            /* of the errors, without the losses */
	struct strv raised;      /* those that are not 0, as "symbol_error 12" */
	struct strv uncounted;   /* likewise, those that another host can raise as well, and that are not in the sum */
};

struct ports ports_of(struct host *host, struct pci_device *device);
/*
 * Those of the devices that it matches, and Soft-RoCE's on them. "rdma" has all of the latter. A bond, a VLAN or a
 * partition that netdev= matches counts as a port too, and so does a NIC on another bus.
 */
struct ports ports_select(struct host *host, const char *selector);

/* Those in its place on the twins of its device, that have its link layer. */
struct ports port_twins(struct host *host, const struct port *port);

/* "mlx5_3/1 (ib3)" */
const char *port_title(const struct port *port);
/* "InfiniBand" or "Ethernet"; for EFA, "Unknown". */
const char *port_link_layer(struct host *host, const struct port *port);
bool port_is_roce(struct host *host, const struct port *port);
bool port_is_efa(struct host *host, const struct port *port);
struct port_status port_status(struct host *host, const struct port *port);
/* Whether it has been active in this boot, as far as its counters and root's earlier checks tell. */
bool port_was_active(struct host *host, const struct port *port);
void port_remember_active(struct host *host, const struct port *port);
/* Whether its state is a pod's affair: the pod has its interface, or has had it and left it down, as that does. */
bool port_is_lent(struct host *host, const struct port *port);
struct port_errors port_errors(struct host *host, const struct port *port);
/* Whether something is wrong if one of its error counters does not answer. Those of a virtual function need not. */
bool port_must_count(struct host *host, const struct port *port);
