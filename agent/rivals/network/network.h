/* What else sets an interface's MTU, or its driver's values: udev, the network managers, DHCP and TuneD. */
#pragma once

#include "rivals/network/managers.h"
#include "rivals/sources.h"

VEC_NAMED(interfaces, const struct interface *);

/* Returns "mtu", "rings.rx" and so on, or NULL if the entry is about something else. */
const char *network_setting(const struct entry *entry);

struct managers *network_read(struct host *host);
/* Returns false if no file gives the setting to any interface. The caller then need not read the interfaces. */
bool network_may_set(const struct managers *managers, const char *setting);
/* Returns the rivals for that setting of the interface. Their paths are empty. */
struct rivals network_rivals(const struct managers *managers, const struct interface *interface, const char *setting);

/* interface.c */

const struct interface *interface_read(struct host *host, const char *dir);
/* An image has no interfaces. This returns the ones that its files are written for, if the selector may match them. */
struct interfaces interfaces_expected(const struct managers *managers, const char *selector);
/* Whether the selector matches an interface from interfaces_expected(). */
enum truth interface_is_selected(const struct interface *interface, const char *selector);

/* lease.c: each assigns the MTU in the interface's lease, if it has one. */

void lease_of_networkd(struct host *host, const struct interface *interface, struct stanza *stanza);
void lease_of_network_manager(struct host *host, const struct interface *interface, struct stanza *stanza);
void lease_of_dhclient(struct host *host, const struct interface *interface, struct stanza *stanza);
