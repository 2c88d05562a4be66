/*
 * A trial runs a command, or the probes, with a profile and on the host as it was found, in pairs. It holds the
 * writers' lock throughout, and leaves the generations and what refreshes hold as they are.
 */
#pragma once

#include "engine/engine.h"
#include "trial/statistics.h"
#include "trial/workload.h"

#define TRIAL_USUAL_PAIRS 5
#define TRIAL_MOST_PAIRS 1000

struct trial_progress {
	size_t done, total; /* runs */
	const char *what;   /* the run that is about to start */
	unsigned left_s;    /* 0 until that can be told */
};

struct trial_value {
	const char *metric, *unit;
	double number;
};

VEC_NAMED(trial_values, struct trial_value);

/* One run of the probes, which stand in for a command. It adds each warning once. */
typedef int trial_probes_fn(struct host *host, const char *gpus, bool is_first, struct trial_values *ret,
			    struct strv *warnings, struct error *error);

struct trial_request {
	const struct profile *profile;
	struct strv only;
	unsigned pairs;
	bool each;

	struct workload workload; /* its command is empty for the probes */
	const char *metric;       /* a regular expression, or NULL for the wall time */
	trial_probes_fn *run_probes;
	const char *gpus; /* for the probes, as --gpu has them; or NULL */

	/* Both may be NULL. */
	void (*on_progress)(const struct trial_progress *progress);
	void (*on_writes)(const struct outcome *outcome);
};

struct trial_row {
	const char *setting; /* NULL for all of them together */
	const char *metric, *unit;
	struct pair *pairs;
	size_t n_values; /* twice the pairs, unless some run did not yield this metric */
	struct comparison comparison;
};

struct untried {
	const char *setting, *why;
};

struct trial_result {
	struct strv tried; /* if it is empty, nothing has been run */
	VEC(struct untried) not_tried;
	VEC(struct trial_row) rows;
	unsigned pairs;
	double confidence; /* of each row's interval */
	struct strv warnings;
};

/* After an error too the host is as it was found, unless the error says otherwise. */
int trial_run(struct host *host, const struct trial_request *request, struct trial_result *result, struct error *error);

/* One set of changes, which a series of pairs compares with the host as it was found. */
struct experiment {
	const char *setting;    /* NULL for all that are tried */
	bool writes;            /* false if it has only limits */
	struct strv left_alone; /* for the engine */
	struct process_limits limits;
};

VEC_NAMED(experiments, struct experiment);

/* What of the profile can be tried here (experiments.c). Writes nothing, and says in the result what is left out. */
int experiments_find(struct host *host, const struct trial_request *trial, const struct workload *workload,
		     struct experiments *ret, struct trial_result *result, struct error *error);
