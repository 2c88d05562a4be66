/* A device's interrupts. IRQ numbers change when a driver is reloaded; vector indexes do not. */
#pragma once

#include "host/pci/pci.h"

#define IRQ_LEGACY (-1)

struct irq_vector {
	unsigned number;
	int index;         /* in the device's MSI table, or IRQ_LEGACY; see irq_vectors() */
	const char *fault; /* why the index could not be read, or NULL */
};

VEC_NAMED(irq_vectors, struct irq_vector);

/*
 * Returns the device's MSI vectors, or else its legacy line, in order of IRQ number. Some may not be in use. Unless
 * `indexed` is set, which costs a read for each vector, an MSI vector's index is only its position in this list.
 */
struct irq_vectors irq_vectors(struct host *host, const struct pci_device *device, bool indexed);
/* Whether the vector's index could be read. If not, notes its fault now, so only code that needs it fails. */
bool irq_has_index(struct host *host, struct irq_vector vector);

/* /proc/irq/N, which exists once a driver has asked for the interrupt. */
const char *irq_dir(unsigned number);

/* Whether something else is wired to the device's legacy line. */
bool irq_is_shared(struct host *host, const struct pci_device *device, unsigned number);
