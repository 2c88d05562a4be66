/* Reads the holding as versions 0.1 and 0.2 stored it. */
#pragma once

#include "state/holding.h"

/* Version 0.1 had only this flag file, which existed while refreshes held every setting. */
#define HOLDING_OLD_FLAG_PATH STATE_DIR "/enforcing"

/* Whether version 0.2 wrote the document, which may be NULL. */
bool holding_is_old(const json_t *root);
/*
 * Takes a holding that was read from the document as if it had today's format, and fills in what an older format stored
 * differently. Returns whether there was anything to migrate.
 */
bool holding_migrate(struct host *host, const json_t *root, bool is_for_boot, struct holding *holding);
