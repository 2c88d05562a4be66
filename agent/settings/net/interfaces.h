/* What the settings of network interfaces share. An interface is known by its folder in sysfs. */
#pragma once

#include "host/net/netdev.h"
#include "settings/pci/devices.h"

/* Returns the interfaces that the entry's selector matches. If there are none, adds a claim that says so. */
struct strv interfaces_matched(struct expansion *expansion);
/* Like interfaces_matched(), but adds no claim. It is meant for devices_entry_wins(). */
struct strv interfaces_of(struct host *host, const struct entry *entry);
/* Like claim_add(), for a resource of an interface. */
struct claim *claim_on_interface(struct expansion *expansion, struct resource resource, const char *target);

#define SWITCH_RISK "The switches must agree. "
#define PRIORITY_RISK                                                                                         \
	"It moves the traffic of running jobs to another priority, so on a link that is in use it waits for " \
	"--disruptive or the next boot."
#define LINK_RISK                                                                                                    \
	"Most drivers take the link down for some seconds, so on an interface that is up it waits for --disruptive " \
	"or the next boot."
