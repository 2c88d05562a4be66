/* What versions 0.1 and 0.2 have learnt in this boot still counts after an upgrade. They kept it in four places. */
#pragma once

#include "state/store.h"

/* A new object of the subject's keys and values, from those places. It writes nothing. */
json_t *learnt_migrate(struct host *host, enum learnt_subject subject);
