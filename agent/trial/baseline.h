/* What the tried settings held before a trial. While it has nothing in effect, its journal cannot tell of a change. */
#pragma once

#include "engine/engine.h"

struct baseline {
	const struct profile *profile;
	struct strv settings;
	struct map found; /* by setting and target */
};

int baseline_take(struct host *host, const struct profile *profile, struct strv settings, struct baseline *ret,
		  struct error *error);
/* The change describes a value that is no longer what it was, or is NULL. */
int baseline_compare(struct host *host, const struct baseline *baseline, const char **ret_change, struct error *error);
