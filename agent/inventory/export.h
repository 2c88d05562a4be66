#pragma once

#include "host/host.h"

/*
 * Prints the host's typed settings as a profile that this host passes. Returns a message for each that could not be
 * read.
 */
struct strv export_profile(struct host *host, struct strv only, struct buf *out);
