/* PCI functions as sysfs describes them. Attributes are read on first use and cached in the host. */
#pragma once

#include "host/host.h"
#include "util/cpuset.h"

#define PCI_DIR "/sys/bus/pci/devices"
#define PCI_VENDOR_AMAZON 0x1d0f
#define PCI_VENDOR_AMD 0x1002
#define PCI_VENDOR_MELLANOX 0x15b3
#define PCI_VENDOR_NVIDIA 0x10de
/* In the product data of an adapter that manages NVSwitches. */
#define PCI_SWITCH_MARK "SW_MNG"

struct pci_address {
	unsigned domain, bus, slot, function;
};

struct pci_device {
	const char *name; /* 0000:17:00.0 */
	const char *dir;
	struct pci_address address;

	/* The rest are caches. Read them through the functions below. */
	long class, vendor, device; /* -1 until read */
	const char *link, *likeness;
	struct strv *interfaces; /* the names of its network interfaces, for selectors */
	int capability[2];       /* by enum pci_capability: the offset, or -EOPNOTSUPP; 0 until looked up */
	int express_type;        /* known once the Express capability has been found */
};

VEC_NAMED(pci_list, struct pci_device *);

#define PCI_EACH_PART(device, list, host) VEC_EACH_PART(device, list, host, (device)->name)

/* Accepts a domain of any width, and takes an address without one, such as "17:00.0", to be in domain 0. */
bool pci_address_parse(const char *text, struct pci_address *ret);
const char *pci_address_format(struct pci_address address);
/* The address as a number that sorts. */
uint64_t pci_address_order(struct pci_address address);

/* In address order. */
struct pci_list pci_all(struct host *host);
struct pci_device *pci_find(struct host *host, const char *name);
/* Returns the functions that pass the test. Each is a part (host.h), so an unreadable one does not hide the others. */
struct pci_list pci_where(struct host *host, bool (*test)(struct host *host, struct pci_device *device));

/* These return 0 if the file is missing. The class has 24 bits. */
unsigned pci_class(struct host *host, struct pci_device *device);
unsigned pci_vendor(struct host *host, struct pci_device *device);
unsigned pci_device_id(struct host *host, struct pci_device *device);
/* NULL if none is bound. */
const char *pci_driver(struct host *host, const struct pci_device *device);

/* classify.c */
bool pci_is_gpu(struct host *host, struct pci_device *device);
bool pci_is_nic(struct host *host, struct pci_device *device);
bool pci_is_rdma(struct host *host, struct pci_device *device);
bool pci_is_only_for_rdma(struct host *host, struct pci_device *device);
bool pci_is_infiniband(struct host *host, struct pci_device *device);
/* Whether this is the chip through which an HGX B200 board's NVSwitches are managed. It carries no job's traffic. */
bool pci_manages_switches(struct host *host, struct pci_device *device);
/* Whether the function is an adapter: an RDMA NIC other than the chip that manages NVSwitches. */
bool pci_is_adapter(struct host *host, struct pci_device *device);
bool pci_is_nvme(struct host *host, struct pci_device *device);
bool pci_is_nvswitch(struct host *host, struct pci_device *device);
bool pci_is_bridge(struct host *host, struct pci_device *device);
bool pci_is_virtual_function(struct host *host, const struct pci_device *device);
/* Whether it is bound to vfio, for a virtual machine. */
bool pci_is_passed_through(struct host *host, const struct pci_device *device);
/* Some function below the bridge that is bound to vfio, or NULL. */
struct pci_device *pci_passed_through_below(struct host *host, struct pci_device *bridge);
/* In address order, which is how nvidia-smi numbers them. */
struct pci_list pci_gpus(struct host *host);
/* Returns the GPU's index in pci_gpus(). Returns -1 if it is not a GPU, or if a device before it cannot be read. */
int pci_gpu_index(struct host *host, struct pci_device *device);
/* pci_gpu_index() for any text that may be an address. It only adds to a message, so a failure is no fault. */
int pci_gpu_index_at(struct host *host, const char *address);
/* For a sentence: "GPU 3 (0000:43:00.0)", or only the address of another device. */
const char *pci_title(struct host *host, struct pci_device *device);

/* A device's place on the bus, and its power state (pci.c and locality.c). */

/* The bridge above, or NULL on a root bus. */
struct pci_device *pci_parent(struct host *host, struct pci_device *device);
/* The bridges above it, nearest first. */
struct pci_list pci_ancestors(struct host *host, struct pci_device *device);
/* The functions on the bus below a bridge. */
struct pci_list pci_children(struct host *host, struct pci_device *bridge);

/* Returns the device's NUMA node, or -1 if it is not known. */
int pci_node(struct host *host, const struct pci_device *device);
/* Returns the CPUs of `among` that are local to the device or, if none is, those on the nearest node that has any. */
struct cpuset pci_nearest_cpus(struct host *host, const struct pci_device *device, struct cpuset among);

/* Whether it is powered down, so that reading its registers would wake it or the bridge above. */
bool pci_is_asleep(struct host *host, struct pci_device *device);

/* The network interfaces and RDMA devices that a function provides: by path, and by name. */
struct strv pci_netdev_paths(struct host *host, const struct pci_device *device);
struct strv pci_netdevs(struct host *host, const struct pci_device *device);
struct strv pci_rdma_names(struct host *host, const struct pci_device *device);
/*
 * Whether the function is lent: its device of that class, "net" or "infiniband", has been moved into another network
 * namespace, such as a pod's.
 */
bool pci_has_lent(struct host *host, const struct pci_device *device, const char *class);

/* A selector picks devices, in a profile or on the command line: "gpu", an address, "netdev=ib*" (selector.c). */

/*
 * Returns the selector's canonical spelling, or NULL with *ret_cause set. The functions below take only
 * that spelling.
 */
const char *selector_parse(const char *text, const char **ret_cause);

/* Higher is more specific. */
int selector_rank(const char *selector);
bool selector_is_address(const char *selector);
/* Returns the one interface or RDMA device that the selector names without a glob, or NULL. */
const char *selector_name(const char *selector);
/* In address order. */
struct pci_list selector_find(struct host *host, const char *selector);
