/* An interface's MTU, which is a file that depends on those of the interfaces above and below it. */
#pragma once

#include "host/net/ethtool.h"
#include "resources/resource.h"

bool mtu_is_file(const char *path);
/* Returns the range of MTUs that the interface in that folder, and every interface below it, can take. */
struct mtu_range mtu_limits(struct host *host, const char *dir);

/* The rest implement file_kind's hooks for the file of an MTU; see struct resource_kind. */
const char *mtu_guard(struct host *host, const char *path, const char *state, struct changes coming);
/* Unlike the others, mtu_nearest() may be given any file. It also handles IPv6's MTU. */
const char *mtu_nearest(struct host *host, const struct resource *resource, const char *state, struct changes coming,
			const char **ret_why);
struct strv mtu_heirs(struct host *host, const char *name);
void mtu_disturbs(struct host *host, const struct resource *resource, struct side_effects *effects);
const char *mtu_caveat(struct host *host, const char *path, const char *state);
int mtu_write(struct host *host, const char *path, const char *state);
int mtu_rank(struct host *host, const char *path);
