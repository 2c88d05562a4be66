/* Network interfaces. One is known by its folder in sysfs, without links. */
#pragma once

#include "host/pci/pci.h"

#define NET_CLASS_DIR "/sys/class/net"
/* The kernel stacks no higher, but a tree's links may run in a circle. */
#define NETDEV_MAX_LAYERS 8
/* In a tree, a file of this name in an interface's folder stands for its IP addresses. */
#define NETDEV_ADDRESS_MARK "has_address"

/* The folders of a function's own interfaces: neither a switch's representors nor partitions of an InfiniBand port. */
struct strv netdevs_of(struct host *host, const struct pci_device *device);
/* The PCI function in whose folder the interface lies, or NULL. */
struct pci_device *netdev_function(struct host *host, const char *dir);

/*
 * The folders of those that a selector matches (select.c). Only netdev= matches bonds, VLANs and partitions, and it
 * matches any other virtual interface only by its name. A BMC's link takes its name or its driver.
 */
struct strv netdevs_select(struct host *host, const char *selector);
/* Whether the selector can match an interface that belongs to no PCI function. */
bool netdevs_reach_past_pci(const char *selector);
/* Those of all NICs, and the bonds, teams, VLANs, partitions and bridges on top of them. */
struct strv netdevs_on_nics(struct host *host);

/* Whether the kernel calls it a "bond" or a "vlan". */
bool netdev_is(struct host *host, const char *dir, const char *type);
/* Whether something has made it on top of others, at some time after the devices were found. */
bool netdev_is_stacked(struct host *host, const char *dir);
/* Whether it is a device's own: neither virtual, nor stacked, nor a switch's representor. */
bool netdev_has_port(struct host *host, const char *dir);
/* The folders of the interfaces directly on its "upper" or its "lower" side. */
struct strv netdev_neighbours(struct host *host, const char *dir, const char *side);
/* Those on its upper side, and the partitions of an InfiniBand port, to which no link leads. */
struct strv netdev_uppers(struct host *host, const char *dir);
/* Those that it sends through and gives its MTU to: a bond's or a team's members, or netvsc's virtual function. */
struct strv netdev_members(struct host *host, const char *dir);
/* The one whose member it is, or NULL. */
const char *netdev_master(struct host *host, const char *dir);
/* The interface and all that it stands on. */
struct strv netdev_stack_below(struct host *host, const char *dir);
/* The interface's folder in a path that lies below one, or NULL. */
const char *netdev_folder_in(const char *path);
bool netdev_is_up(struct host *host, const char *dir);
/* Whether it has been given an IP address (addresses.c). */
bool netdev_has_address(struct host *host, const char *dir);
/* The driver of its device, or "". */
const char *netdev_driver(struct host *host, const char *dir);
/*
 * Says that a restart of the interface may take its link down or, for a bond, that of a member; or NULL if nothing can
 * be using it, since it is down or has never had a link, and has no virtual functions.
 */
const char *netdev_link_at_risk(struct host *host, const char *dir);
/* One of its files as a number; 0 if it has none. */
uint64_t netdev_number(struct host *host, const char *dir, const char *name);

/*
 * A path in an interface's folder, or among its sysctls, with "port:0" or "ifindex:7" in the place of the name, which
 * can change; and back. Both leave any other path as it is.
 */
const char *netdev_lasting_path(struct host *host, const char *path);
const char *netdev_current_path(struct host *host, const char *path);

/* A queueing discipline, which no file shows (qdisc.c). */
struct qdisc {
	const char *interface, *kind;
};

VEC_NAMED(qdiscs, struct qdisc);

/* Those that the kernel attached by default, and nobody chose. Empty unless this process shares the host's network. */
struct qdiscs qdiscs_by_default(struct host *host);

/*
 * past_writes.c: what this boot's writes have shown about the NICs, and no later read could. Anyone may read it, so
 * that verify says the same without root.
 */

/* What the driver made of that value when it was written there, or NULL. The path is in an interface's folder. */
const char *past_rounding(struct host *host, const char *path, const char *value);
void past_note_rounding(struct host *host, const char *path, const char *value, const char *result);

/* link_history.c: what has become of an interface's link since its driver made it. */

bool netdev_has_had_link(struct host *host, const char *dir);
/* How often it has lost its link, other than by our own writes. */
uint64_t netdev_link_losses(struct host *host, const char *dir);
/* After a write, with the count from before it: whatever has been counted since was that write's doing. */
void past_note_losses(struct host *host, const char *dir, uint64_t losses_before);
/* After a check, with its count: whatever more has been counted was no loss. Only root on the host learns that. */
void past_note_check(struct host *host, const char *dir, uint64_t losses);
