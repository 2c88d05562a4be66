/* PCI configuration space. It is read through the host's root, and libpci finds the capabilities in those bytes. */
#pragma once

#include "host/pci/pci.h"

enum pci_capability {
	PCI_CAPABILITY_EXPRESS,
	PCI_CAPABILITY_ACS,
};

/* A 16-bit register, by its offset in a capability. */
struct pci_register {
	enum pci_capability capability;
	unsigned offset;
};

/* The Express capability's device types that matter here. */
enum pcie_type {
	PCIE_ROOT_PORT = 4,
	PCIE_DOWNSTREAM_PORT = 6,
	PCIE_FROM_PCI_BRIDGE = 8,
	PCIE_INTEGRATED_ENDPOINT = 9,
	PCIE_EVENT_COLLECTOR = 10,
};

/*
 * All return a negative errno on failure:
 *   -EOPNOTSUPP  the function has no such capability
 *   -ENODATA     that part of the space cannot be read: not root, or not captured
 *   -ENODEV      it reads as all ones: the device is off or gone
 */
int pci_config_read(struct host *host, struct pci_device *device, struct pci_register reg, uint16_t *ret);
int pci_config_write(struct host *host, struct pci_device *device, struct pci_register reg, uint16_t value);
/* Returns the function's device type in its Express capability, such as PCIE_ROOT_PORT. */
int pci_config_type(struct host *host, struct pci_device *device);

/* Returns a message for an error from the functions above. */
const char *pci_config_error(struct host *host, int error);

void pci_config_close(struct host *host);

/*
 * Gives a copy of the config space, with zeros for all that hosttune does not read, serial numbers included. Returns
 * its length, which is as much as can be read: 4096, 256, 64 or 0 bytes.
 */
size_t pci_config_excerpt(struct host *host, struct pci_device *device, const char **ret);
/*
 * Returns the vendor's and the device's name from the pci.ids of the machine that hosttune runs on, or
 * their numbers.
 */
const char *pci_product_name(struct host *host, struct pci_device *device);
