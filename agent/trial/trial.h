/*
 * A trial times a command, or the probes, in pairs of runs: one with a profile, and one on the host as it was found. It
 * holds the writers' lock throughout, and changes neither the generations nor the holding.
 */
#pragma once

#include "engine/engine.h"
#include "trial/statistics.h"
#include "trial/workload.h"

#define TRIAL_USUAL_PAIRS 5
#define TRIAL_MOST_PAIRS 1000

struct trial_progress {
	size_t done, total; /* counted in runs */
	const char *what;   /* the run that is about to start */
	unsigned left_s;    /* the estimated time left; 0 until there is an estimate */
};

struct trial_value {
	const char *metric, *unit;
	double number;
};

VEC_NAMED(trial_values, struct trial_value);

/* Runs the probes once, in place of a command. It adds each warning only once. */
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
	const char *setting; /* NULL if all settings were tried together */
	const char *metric, *unit;
	struct pair *pairs;
	size_t n_values; /* twice the pairs, unless some run did not yield this metric */
	struct comparison comparison;
};

struct untried {
	const char *setting, *why;
};

struct trial_result {
	struct strv tried; /* the settings that were tried; if there are none, nothing was run */
	VEC(struct untried) not_tried;
	VEC(struct trial_row) rows;
	unsigned pairs;
	double confidence; /* of each row's interval */
	struct strv warnings;
};

/* Runs the trial. The host is left as it was found, even after an error, unless the error says otherwise. */
int trial_run(struct host *host, const struct trial_request *request, struct trial_result *result, struct error *error);

/* An experiment is one set of changes that a trial tries together, and compares with the host as it was found. */
struct experiment {
	const char *setting;    /* NULL if the experiment has all the settings that are tried */
	bool writes;            /* false if the experiment only gives the command other limits */
	struct strv left_alone; /* settings that the engine must not write */
	struct process_limits limits;
};

VEC_NAMED(experiments, struct experiment);

/*
 * Finds the experiments that the profile allows on this host (experiments.c). Writes nothing, and lists in the result
 * the settings that are left out.
 */
int experiments_find(struct host *host, const struct trial_request *trial, const struct workload *workload,
		     struct experiments *ret, struct trial_result *result, struct error *error);
