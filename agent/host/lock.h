/* The lock that serialises writers. Only its owner can open it, so nobody else can hold up an apply. */
#pragma once

#include "host/host.h"

#define STATE_DIR "/run/hosttune"
/* There from an apply until a revert. Without it a refresh does nothing. */
#define ENFORCING_PATH STATE_DIR "/enforcing"

/* Waits up to the host's time-out. Returns a descriptor that holds the lock until it is closed. */
int lock_take(struct host *host, struct error *error);
