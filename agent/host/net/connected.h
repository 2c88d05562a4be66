/* Which interfaces can carry traffic, so that whoever takes a link down can wait for it to return. */
#pragma once

#include "host/host.h"

/* Each link that is up, and each family of addresses on it, in words. Empty unless the host is the live one. */
struct strv interfaces_connected(struct host *host);
/* Waits, up to the host's time-out, until all of those are there again. Returns the ones that are not. */
struct strv interfaces_await(struct host *host, struct strv connected);
