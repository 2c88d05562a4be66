/* The CPUs that an interrupt may be delivered to. The journal calls it "ADDRESS/VECTOR"; the state is a CPU list. */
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

/* Its data is a struct irq_place. */
struct resource irq_resource(const struct pci_device *device, struct irq_vector vector);
/* Reads it, and keeps that for its next read, so that a run which plans from the masks reads each only once. */
struct finding irq_read_ahead(struct host *host, const struct resource *irq);
/* Whether the irqbalance that runs now leaves it alone: "banned" or "balanced". The journal calls it "PID/IRQ". */
struct resource irq_ban_resource(struct host *host, unsigned irq);
