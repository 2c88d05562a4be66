/* One value of a NIC's driver: a ring's size, a count of channels, an offload. A switch is "true" or "false". */
#pragma once

#include "host/net/ethtool.h"
#include "resources/resource.h"

extern const struct resource_kind nic_kind;

struct resource nic_resource(const char *dir, enum nic_group group, const char *name);
/* What an error of ethtool_get() means. */
struct finding nic_unreadable(struct host *host, const char *dir, enum nic_group group, int error);

/* Adds the values of that group which can change, but for one (or NULL). */
void nic_add_side_effects(struct host *host, const char *dir, enum nic_group group, const char *except,
			  struct side_effects *effects);

/* Its limit now, or 0. */
uint32_t nic_most(struct host *host, const struct resource *resource);

/* These serve any kind whose id is a word, a space and a path in an interface's folder. */
bool nic_is_gone(struct host *host, const struct resource *resource);
const char *nic_label(const struct resource *resource);
const char *nic_lasting_name(struct host *host, const struct resource *resource);
