/*
 * The holding's two files. The one in /run has the whole holding, and the one on disk has the part that outlives a
 * boot.
 */
#pragma once

#include "state/holding.h"

/*
 * Returns what could not be read, or NULL. The unread part of the holding is then as it is before any apply. A caller
 * that does not hold the writers' lock reads the file on disk only if /run has none for this boot.
 */
const char *holding_load(struct host *host, struct holding *ret);
/* Each returns why the file could not be saved, or NULL. */
const char *holding_save_for_boot(struct host *host, struct holding *holding);
const char *holding_save_on_disk(struct host *host, struct holding *holding);
