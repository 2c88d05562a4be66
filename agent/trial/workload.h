/* The command of a trial: who it runs as, and the number that one run of it yields. */
#pragma once

#include <regex.h>
#include <sys/resource.h>

#include "host/system/limits.h"

#define TRIAL_INTERRUPTED "interrupted by a signal"

struct process_limit {
	const char *setting;
	const struct limit_type *type;
	struct rlimit value;
};

VEC_NAMED(process_limits, struct process_limit);

struct workload {
	struct strv command;
	mode_t umask;
	bool shows_output;
	const struct passwd *user;                /* whoever ran sudo; or NULL, to stay who we are */
	struct rlimit found_limits[RLIM_NLIMITS]; /* the user's own, and not those that sudo has given root */
	regex_t *metric;                          /* NULL for the wall time */
	struct keeper_report *report;
	int trial_lock;  /* which must end with the trial's own process */
	bool has_strays; /* a run has left processes that could not be ended */
};

/* Finds the user and their limits, and compiles the metric, which may be NULL. The caller frees that with regfree(). */
int workload_prepare(struct workload *workload, const char *metric, struct error *error);
/* Runs it once, and ends all that it has started; at once if a signal asks us to stop. The value is above zero. */
int workload_run(struct workload *workload, struct process_limits limits, double *ret_value, struct error *error);
