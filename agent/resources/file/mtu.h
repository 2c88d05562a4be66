/* An interface's MTU, which is a file that depends on those of the interfaces above and below it. */
#pragma once

#include "host/net/ethtool.h"
#include "resources/resource.h"

bool mtu_is_file(const char *path);
/* What the interface in that folder can take, with all that it stands on. */
struct mtu_range mtu_limits(struct host *host, const char *dir);
/* After the kernel has refused a write to any file: whether that is an MTU above the one that bounds it, in words. */
const char *mtu_lacks_room(struct host *host, const char *path, const char *state);

/* These are the hooks of resource_kind, for such a path. */
const char *mtu_guard(struct host *host, const char *path, const char *state, struct changes coming);
void mtu_disturbs(struct host *host, const struct resource *resource, struct side_effects *effects);
const char *mtu_caveat(struct host *host, const char *path, const char *state);
int mtu_write(struct host *host, const char *path, const char *state);
int mtu_rank(struct host *host, const char *path);
