/* What of a profile a trial can try on this host. */
#pragma once

#include "engine/engine.h"
#include "trial/workload.h"

/* One set of changes, which a series of pairs compares with the host as it was found. */
struct experiment {
	const char *setting;    /* NULL for all that are tried */
	bool writes;            /* false if it has only limits */
	struct strv left_alone; /* for the engine */
	struct process_limits limits;
};

VEC_NAMED(experiments, struct experiment);

struct untried {
	const char *setting, *why;
};

VEC_NAMED(untrieds, struct untried);

struct agenda {
	struct experiments experiments;
	struct strv tried; /* if it is empty, there is nothing to run */
	struct untrieds not_tried;
	struct strv warnings;
};

/* Writes nothing. With "each", every setting is an experiment of its own. */
int experiments_find(struct host *host, const struct profile *profile, struct strv only, bool each,
		     const struct workload *workload, struct agenda *ret, struct error *error);
