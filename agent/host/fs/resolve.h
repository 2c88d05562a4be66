/* Path lookup that cannot leave a host's root. */
#pragma once

#include "host/host.h"

/* open() inside the root: absolute links and ".." stop at it. Returns a descriptor or a negative errno. */
int resolve_open(struct host *host, const char *path, int flags);

/* The path with every link resolved. */
int resolve_path(struct host *host, const char *path, const char **ret);
/* Adds the path to the host's trace: as true if it was asked for, and as false if it has only been listed. */
void resolve_note(struct host *host, const char *path, bool is_named);
