/* The holding's two files. The one in /run has all of it, and the one on disk what outlives a boot. */
#pragma once

#include "state/holding.h"

/*
 * Returns NULL, or what could not be read; then the rest is as it is before any apply. A reader that does not hold the
 * lock opens only one of the two files.
 */
const char *holding_load(struct host *host, struct holding *ret);
/* Each returns NULL, or why it could not. */
const char *holding_save_for_boot(struct host *host, struct holding *holding);
const char *holding_save_on_disk(struct host *host, struct holding *holding);
