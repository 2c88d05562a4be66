/* Which distribution a host runs, from its os-release. */
#pragma once

#include "host/host.h"

/* Returns the distribution's ID and VERSION_ID, as in "ubuntu-22.04"; or NULL. */
const char *os_name(struct host *host);
bool os_is_known(struct host *host);
/* Whether the distribution has that ID, such as "debian" or "rhel", or derives from one that has. */
bool os_is_like(struct host *host, const char *id);
