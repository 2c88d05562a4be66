#pragma once

/* Whether irqbalance leaves an IRQ alone. The state is "banned" or "balanced"; the journal calls it "PID/IRQ". */

#include "resources/resource.h"

extern const struct resource_kind irq_ban_kind;

/* For the irqbalance that is running now. */
struct resource irq_ban_resource(struct host *host, unsigned irq);
