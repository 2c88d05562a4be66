/* Warnings about arguments that the guards allow, but that may cost a boot its network, a driver or its console. */
#pragma once

#include "host/host.h"
#include "resources/boot/wish.h"

/* Returns one sentence for the plan, or NULL. A read that fails here leaves no fault in the host. */
const char *boot_risk(struct host *host, const struct wish *wish);
