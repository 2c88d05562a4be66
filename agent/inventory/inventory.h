/* Takes a host's inventory. */
#pragma once

#include "host/host.h"
#include "inventory/inventory_format.h"

/* Returns the packed inventory, which the caller owns. This drops the host's cached lookups. */
json_t *inventory_take(struct host *host);
