/*
 * One value in a NIC's driver, such as a ring's size, a count of channels or an offload. The state is a number, or
 * "true" or "false" for a switch. Throughout, `dir` is the interface's folder in sysfs.
 */
#pragma once

#include "host/net/ethtool.h"
#include "resources/resource.h"

extern const struct resource_kind nic_kind;

struct resource nic_resource(const char *dir, enum nic_group group, const char *name);
/* Returns the finding for an error from ethtool_get(). */
struct finding nic_unreadable(struct host *host, const char *dir, enum nic_group group, int error);

/* Adds each value of the group that can change as a side effect, except the one named `except`, which may be NULL. */
void nic_add_side_effects(struct host *host, const char *dir, enum nic_group group, const char *except,
			  struct side_effects *effects);

/* Returns the highest value that the device takes now, or 0 if the value is fixed or cannot be read. */
uint32_t nic_most(struct host *host, const struct resource *resource);

/* Hooks for any kind whose id is a word, a space and a path in an interface's folder. */
bool nic_is_gone(struct host *host, const struct resource *resource);
const char *nic_label(const struct resource *resource);
const char *nic_lasting_name(struct host *host, const struct resource *resource);
