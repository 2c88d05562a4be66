/* A port is a place where a cable ends: a port of an RDMA device, or the interface of another NIC. */
#pragma once

#include "host/pci/pci.h"

#define RDMA_CLASS_DIR "/sys/class/infiniband"

struct port {
	const char *name;          /* as its tools have it: "mlx5_3/1", or "ens1" without RDMA */
	const char *dir;           /* an RDMA port's folder, or NULL */
	const char *netdev;        /* its interface's folder, or NULL */
	struct pci_device *device; /* NULL for a port in software or on another bus, a bond or a VLAN */
	const char *target;        /* its name in reports, which is the same on all hosts of one make */
};

VEC_NAMED(ports, struct port *);

struct port_status {
	const char *state;    /* "active", "down", "init" or "armed"; NULL if it is not known */
	const char *physical; /* an RDMA port's, as "LinkUp" or "Polling"; or NULL */
	bool is_active;
	bool is_silent;     /* its adapter answers with an error */
	bool has_link;      /* the link is up, or is being trained */
	bool has_rate;      /* the port is active, and reports its rate */
	unsigned rate_gbps; /* rounded down; 0 without a rate. A bond's member has its own, not the bond's */
};

struct port_errors {
	bool has_counters;       /* at least one counter answered */
	bool has_silent_counter; /* some counter exists, but did not answer */
	uint64_t losses;         /* of its link, not counting those that hosttune has caused */
	uint64_t sum;            /* of the errors, without the losses */
	struct strv raised;      /* the counters that are not 0, as in "symbol_error 12" */
	struct strv uncounted;   /* raised counters left out of the sum, since another host can raise them */
};

struct ports ports_of(struct host *host, struct pci_device *device);
/*
 * Returns the ports of the devices that the selector matches, and the Soft-RoCE ports on top of those devices. "rdma"
 * matches every Soft-RoCE port. A bond, a VLAN or a partition that netdev= matches counts as a port too, and so does a
 * NIC on another bus than PCI.
 */
struct ports ports_select(struct host *host, const char *selector);

/* Returns the ports that have the same position on the twins of this port's device, and the same link layer. */
struct ports port_twins(struct host *host, const struct port *port);

/* "mlx5_3/1 (ib3)" */
const char *port_title(const struct port *port);
/* "InfiniBand" or "Ethernet"; for EFA, "Unknown". */
const char *port_link_layer(struct host *host, const struct port *port);
bool port_is_roce(struct host *host, const struct port *port);
bool port_is_efa(struct host *host, const struct port *port);
struct port_status port_status(struct host *host, const struct port *port);
/* Whether the port has been active in this boot, as far as its counters and root's earlier checks tell. */
bool port_was_active(struct host *host, const struct port *port);
void port_remember_active(struct host *host, const struct port *port);
/*
 * Whether the port is lent: its interface has been moved into a pod, or has come back from one and is still down, as
 * the move leaves it.
 */
bool port_is_lent(struct host *host, const struct port *port);
struct port_errors port_errors(struct host *host, const struct port *port);
/*
 * Whether an error counter of the port that does not answer is a fault. A virtual function's counters need
 * not answer.
 */
bool port_must_count(struct host *host, const struct port *port);
