/* Network interfaces. Each is identified by the real path of its folder in sysfs, with symbolic links resolved. */
#pragma once

#include "host/pci/pci.h"

#define NET_CLASS_DIR "/sys/class/net"
/* The kernel stacks interfaces no higher than this. Walks need the bound, since a tree's links may run in a circle. */
#define NETDEV_MAX_LAYERS 8
/* In a tree, a file of this name in an interface's folder stands for its IP addresses. */
#define NETDEV_ADDRESS_MARK "has_address"

/* The folders of a function's own interfaces: neither a switch's representors nor partitions of an InfiniBand port. */
struct strv netdevs_of(struct host *host, const struct pci_device *device);
/* The PCI function in whose folder the interface lies, or NULL. */
struct pci_device *netdev_function(struct host *host, const char *dir);

/*
 * Returns the folders of the interfaces that a selector matches (select.c). Only netdev= matches bonds, VLANs and
 * partitions. Any other virtual interface must be named without a glob. A BMC's link is matched only by its exact name
 * or by driver=.
 */
struct strv netdevs_select(struct host *host, const char *selector);
/* Whether the selector can match an interface that belongs to no PCI function. */
bool netdevs_reach_past_pci(const char *selector);
/* Returns the interfaces of all NICs, and the bonds, teams, VLANs, partitions and bridges on top of them. */
struct strv netdevs_on_nics(struct host *host);

/* Whether the interface has that DEVTYPE, such as "bond" or "vlan". */
bool netdev_is(struct host *host, const char *dir, const char *type);
/* Whether the interface is stacked: a bond, VLAN or partition, made on top of others after the devices were found. */
bool netdev_is_stacked(struct host *host, const char *dir);
/* Whether the interface is a device's own: neither virtual, nor stacked, nor a switch's representor. */
bool netdev_has_port(struct host *host, const char *dir);
/* Returns the folders of the interfaces directly above or below this one. `side` is "upper" or "lower". */
struct strv netdev_neighbours(struct host *host, const char *dir, const char *side);
/* Returns the upper neighbours, and the partitions of an InfiniBand port, to which sysfs has no links. */
struct strv netdev_uppers(struct host *host, const char *dir);
/*
 * Returns the interface's members, which are the interfaces that it sends through and gives its MTU to: those of a bond
 * or a team, or netvsc's virtual function.
 */
struct strv netdev_members(struct host *host, const char *dir);
/* Returns the interface of which this one is a member, or NULL. */
const char *netdev_master(struct host *host, const char *dir);
/* Returns the interface and all the interfaces below it. */
struct strv netdev_stack_below(struct host *host, const char *dir);
/* The interface's folder in a path that lies below one, or NULL. */
const char *netdev_folder_in(const char *path);
bool netdev_is_up(struct host *host, const char *dir);
/* Whether it has been given an IP address (addresses.c). */
bool netdev_has_address(struct host *host, const char *dir);
/* The driver of its device, or "". */
const char *netdev_driver(struct host *host, const char *dir);
/*
 * Returns a clause which warns that restarting the interface may take its link down or, for a bond, a member's. Returns
 * NULL if nothing can be using the interface: it is down or has never had a link, and has no virtual functions.
 */
const char *netdev_link_at_risk(struct host *host, const char *dir);
/* Returns the number in one of the interface's files, or 0 if there is none. */
uint64_t netdev_number(struct host *host, const char *dir, const char *name);

/*
 * An interface's name can change. So a lasting path has "port:0" or "ifindex:7" in place of the name, in a path below
 * the interface's folder or among its sysctls. These convert to a lasting path and back, and leave other paths alone.
 */
const char *netdev_lasting_path(struct host *host, const char *path);
const char *netdev_current_path(struct host *host, const char *path);

/* A queueing discipline, which no file shows (qdisc.c). */
struct qdisc {
	const char *interface, *kind;
};

VEC_NAMED(qdiscs, struct qdisc);

/* Returns the disciplines that the kernel attached by default. Empty unless this process shares the host's network. */
struct qdiscs qdiscs_by_default(struct host *host);

/*
 * What this boot's writes have shown about the NICs, and no later read could (past_writes.c). Any user may read what
 * was learnt, so that verify says the same without root.
 */

/* What the driver made of that value when it was written there, or NULL. The path is in an interface's folder. */
const char *past_rounding(struct host *host, const char *path, const char *value);
void past_note_rounding(struct host *host, const char *path, const char *value, const char *result);

/* link_history.c: what has become of an interface's link since its driver made it. */

bool netdev_has_had_link(struct host *host, const char *dir);
/* Returns how often the interface has lost its link, other than by hosttune's own writes. */
uint64_t netdev_link_losses(struct host *host, const char *dir);
/* Call this after a write, with netdev_link_losses() from before it. Any loss since then is put down to the write. */
void past_note_losses(struct host *host, const char *dir, uint64_t losses_before);
/*
 * Call this after a check, with its netdev_link_losses(). It learns that whatever more the raw counts show was no loss.
 * It does nothing except as root on the live host.
 */
void past_note_check(struct host *host, const char *dir, uint64_t losses);
