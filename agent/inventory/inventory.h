/* Takes a host's inventory. */
#pragma once

#include "host/host.h"
#include "inventory/inventory_format.h"

/* It forgets what the host has looked up. The result is packed, and the caller owns it. */
json_t *inventory_take(struct host *host);
