/* The workload is a trial's command. This module decides who it runs as, runs it, and takes a number from each run. */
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
	const struct passwd *user;                /* the user who ran sudo, or NULL to keep our own identity */
	struct rlimit found_limits[RLIM_NLIMITS]; /* the user's own limits, not those that sudo has given root */
	regex_t *metric;                          /* NULL for the wall time */
	struct keeper_report *report;
	int trial_lock;  /* the keeper closes this descriptor, so that the lock ends with the trial's own process */
	bool has_strays; /* a run has left processes that could not be ended */
};

/*
 * Finds the user and their limits, and compiles the metric, which may be NULL. The caller frees workload->metric with
 * regfree().
 */
int workload_prepare(struct workload *workload, const char *metric, struct error *error);
/*
 * Runs the command once, and then ends every process that it has started. A signal to stop ends them at once. The value
 * is above zero.
 */
int workload_run(struct workload *workload, struct process_limits limits, double *ret_value, struct error *error);
