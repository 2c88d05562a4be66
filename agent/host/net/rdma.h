/* Which RDMA devices a function has, and what kind of network they are on. */
#pragma once

#include "host/pci/pci.h"

#define RDMA_SOFTWARE_DIR "/sys/devices/virtual/infiniband"

enum fabric {
	FABRIC_OTHER, /* EFA, iWARP, usNIC, or no RDMA at all */
	FABRIC_ROCE,
	FABRIC_INFINIBAND,
};

/* Takes the folder of an RDMA device's port. */
enum fabric rdma_port_fabric(struct host *host, const char *dir);
/* Whether the function's own hardware has a port on that fabric, or will have once its RDMA driver has loaded. */
bool rdma_has_fabric(struct host *host, struct pci_device *device, enum fabric fabric);
/* Returns the RDMA devices that send through the function: its own or, in a bond, the one that the members share. */
struct strv rdma_names(struct host *host, struct pci_device *device);
/* The folder of the interface that a port of Soft-RoCE or soft iWARP runs on, or NULL. */
const char *rdma_software_netdev(struct host *host, const char *port_dir);

/* Whether the selector is roce, infiniband or rdma=GLOB. The functions below take only those. */
bool rdma_is_selector(const char *selector);
/* Whether the selector matches the function's own hardware. */
bool rdma_selects_device(struct host *host, const char *selector, struct pci_device *device);
bool rdma_selects_port(struct host *host, const char *selector, const char *dir);
/*
 * Whether the selector matches the interface, given that it matches its function. A ConnectX-3 can have an InfiniBand
 * port and an Ethernet port in one function.
 */
bool rdma_selects_netdev(struct host *host, const char *selector, const char *dir);
/* Returns the folders of the NICs' interfaces on which the selector's software ports, such as Soft-RoCE's, run. */
struct strv rdma_software_carriers(struct host *host, const char *selector);
