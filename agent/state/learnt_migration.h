/*
 * Reads what versions 0.1 and 0.2 have learnt in this boot, which still counts after an upgrade. They kept it in
 * nics.json, the journal, the holding and memos/.
 */
#pragma once

#include "state/store.h"

/* Returns a new object with the subject's keys and values from the old files. Writes nothing. */
json_t *learnt_migrate(struct host *host, enum learnt_subject subject);
