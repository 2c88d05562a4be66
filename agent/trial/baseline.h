/* What the tried settings held before a trial. While it has nothing in effect, its journal cannot tell of a change. */
#pragma once

#include "engine/engine.h"

struct baseline {
	const struct profile *profile;
	struct strv settings;
	struct map found; /* by setting and target */
	bool is_taken;
};

/* The first call takes it. For each later one, the change describes a value that is no longer what it was, or is NULL.
 */
int baseline_check(struct host *host, struct baseline *baseline, const char **ret_change, struct error *error);
