/* The CPUs that an interrupt may be delivered to. The state is a CPU list, and the journal's name "ADDRESS/VECTOR". */
#pragma once

#include "host/pci/irq.h"
#include "resources/resource.h"

struct irq_place {
	const char *device;
	unsigned number; /* 0 if the vector is gone */
	bool legacy;
	const struct finding *ahead; /* see irq_read_ahead() */
};

extern const struct resource_kind irq_kind, irq_ban_kind;

/* The resource's data is a struct irq_place. */
struct resource irq_resource(const struct pci_device *device, struct irq_vector vector);
/*
 * Reads the IRQ's mask, and keeps the result for the resource's next read. A run that plans from the masks thus reads
 * each of them only once.
 */
struct finding irq_read_ahead(struct host *host, const struct resource *irq);
/*
 * A resource for whether the running irqbalance leaves the IRQ alone. The state is "banned" or "balanced", and the
 * journal's name is "PID/IRQ".
 */
struct resource irq_ban_resource(struct host *host, unsigned irq);
