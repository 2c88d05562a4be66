/* Which interfaces can carry traffic, so that whoever takes a link down can wait for it to return. */
#pragma once

#include "host/host.h"

/*
 * Returns a phrase for each link that is up, and for each family of addresses on it, such as "the link of eth0". The
 * list is empty unless the host is the live one.
 */
struct strv interfaces_connected(struct host *host);
/* Waits, up to the host's time-out, until all that interfaces_connected() returned is back. Returns what is not. */
struct strv interfaces_await(struct host *host, struct strv connected);
