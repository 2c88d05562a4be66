/* What versions 0.1 and 0.2 kept of the holding. */
#pragma once

#include "state/holding.h"

/* Version 0.1 had only this flag, which was there while it held everything. */
#define HOLDING_OLD_FLAG_PATH STATE_DIR "/enforcing"

/* Whether version 0.2 wrote the document, which may be NULL. */
bool holding_is_old(const json_t *root);
/* Completes a holding that has been read from that document as if it were today's. Returns whether it had to. */
bool holding_migrate(struct host *host, const json_t *root, bool is_for_boot, struct holding *holding);
