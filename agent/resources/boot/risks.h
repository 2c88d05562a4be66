/* What is not refused, and may yet cost a boot its network, a driver or its console. */
#pragma once

#include "host/host.h"
#include "resources/boot/wish.h"

/* One sentence for the plan, or NULL. It leaves no fault in the host. */
const char *boot_risk(struct host *host, const struct wish *wish);
