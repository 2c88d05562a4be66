/* The part of an inventory that no typed setting covers: the machine, its drivers, its boot and its sysctls. */
#pragma once

#include "host/host.h"
#include "inventory/inventory_format.h"

#define CLOCK_SOURCE_PATH "/sys/devices/system/clocksource/clocksource0/current_clocksource"

void inventory_add_platform(json_t *inventory, struct host *host);
void inventory_add_sysctls(json_t *inventory, struct host *host);
