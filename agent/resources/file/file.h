/* A value in a file under /sys or /proc/sys. The id is its path, without links. */
#pragma once

#include "resources/file/paths.h"
#include "resources/resource.h"

extern const struct resource_kind file_kind;

struct resource file_resource(const char *path);

/* Returns why the file, or all that the glob matches, would show the caller's namespace and not the host's; or NULL. */
const char *file_is_foreign(const struct host *host, const char *path);
/*
 * Whether the file belongs to something that comes and goes, such as a container's interface, and starts afresh each
 * time.
 */
bool file_is_transient(const char *path);

/* Returns the state for the text of an RDMA port's traffic_class file: a number, or NO_TRAFFIC_CLASS (spelling.c). */
const char *file_traffic_class(const char *text);
/* Whether a write to the file, or to what the glob matches, can disrupt one NIC or interface (disruption.c). */
bool file_may_disrupt_nic(const char *path);
