/* Some bits of one PCI function's register. The id is "ADDRESS/FIELD"; the state is the field's value. */
#pragma once

#include "host/pci/pci.h"
#include "resources/resource.h"

enum pci_field {
	PCI_FIELD_ASPM,         /* Link Control's L0s (1) and L1 (2) */
	PCI_FIELD_ACS_REDIRECT, /* ACS Control's RR (4), CR (8) and EC (32) */
	PCI_FIELD_READ_REQUEST, /* n, for 128 << n bytes */
};

extern const struct resource_kind pci_bits_kind;

struct resource pci_bits_resource(const struct pci_device *device, enum pci_field field);
/* Returns the finding for a device of which pci_is_asleep() is true. */
struct finding finding_asleep(void);
/* A field's state in words. */
const char *pci_show_aspm(const char *state);
const char *pci_show_redirect(const char *state);
