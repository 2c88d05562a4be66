#include "trial/trial.h"

#include <signal.h>
#include <sys/socket.h>

#include "host/fs/fs.h"
#include "host/gpu/nvml.h"
#include "host/system/caller.h"
#include "host/system/irqbalance.h"
#include "host/system/usage.h"
#include "state/holding_file.h"
#include "trial/keeper.h"
#include "util/child.h"
#include "util/clock.h"
#include "util/interrupt.h"

/*
 * A pause before every run, so that a run which follows the trial's own writes starts as quietly as one which does not.
 */
#define SETTLE_MS 100
/* The field in /proc/meminfo. Unlike nr_hugepages, it also counts surplus pages that stay because they are in use. */
#define HUGE_PAGES_FIELD "Hugetlb"
/* hosttune-refresh.path starts a refresh when this file appears. */
#define REFRESH_FLAG_PATH "/run/hosttune.refresh"

struct trial {
	struct host *host;
	const struct trial_request *request;
	struct trial_result *result;
	struct workload workload;
	struct map baseline; /* what the tried settings held before the first run, by setting and target */

	struct trial_values warm_up; /* the warm-up run's values, which decide the metrics to compare */
	struct trial_progress progress;
	uint64_t start_ms;
	const char *remains; /* for a message: what still differs although the trial has undone its writes */
};

/* A turn is one run of an experiment. */
struct turn {
	const struct experiment *experiment;
	size_t first_row, pair;
	bool with_profile;
};

static void announce(struct trial *trial, const char *what)
{
	struct trial_progress *progress = &trial->progress;
	uint64_t spent_ms = clock_now_ms() - trial->start_ms;

	progress->what = what;
	if (progress->done > 0)
		progress->left_s =
			(unsigned)(spent_ms * (progress->total - progress->done) / progress->done / 1000 + 1);
	if (trial->request->on_progress)
		trial->request->on_progress(progress);
	progress->done++;
}

static int run_once(struct trial *trial, struct process_limits limits, struct trial_values *ret, struct error *error)
{
	struct trial_value value = { str_or(trial->request->metric, "seconds") };

	/* NVML keeps a GPU initialised, which would favour the runs for which the trial has used it. */
	nvml_close_and_wait(trial->host);
	clock_sleep_ms(SETTLE_MS);
	if (!interrupted() && trial->workload.command.n == 0) {
		host_forget(trial->host);
		if (trial->request->run_probes(trial->host, trial->request->gpus, trial->progress.done == 1, ret,
					       &trial->result->warnings, error) < 0)
			return -1;
	} else if (!interrupted()) {
		if (workload_run(&trial->workload, limits, &value.number, error) < 0)
			return -1;
		VEC_PUSH(*ret, value);
	}
	return interrupted() ? error_set(error, EXIT_TROUBLE, TRIAL_INTERRUPTED) : 0;
}

/* The history and the system journal get an experiment's writes once, however many pairs it has. */
static void record(struct trial *trial, struct outcome *outcome)
{
	struct history_run run = { clock_date(),
				   host_boot_id(trial->host),
				   outcome->command == COMMAND_APPLY ? "trial" : "trial-end",
				   caller_name(false),
				   outcome->profile,
				   .exit_code = outcome_exit_code(outcome),
				   .changes = outcome->changes };
	struct holding holding;
	const char *problem;

	if (outcome->changes.n == 0)
		return;
	holding_load(trial->host, &holding);
	run.generation = holding.generation;
	problem = history_append(trial->host, &run, false, false);
	if (problem)
		strv_add_once(&trial->result->warnings, problem);
	outcome->circumstances.by = run.by;
	if (trial->request->on_writes)
		trial->request->on_writes(outcome);
}

static int put_in_effect(struct trial *trial, const struct turn *turn, struct error *error)
{
	const struct profile *profile = trial->request->profile;
	struct request request = { .only = trial->request->only,
				   .purpose = PURPOSE_TRIAL,
				   .left_alone = turn->experiment->left_alone };
	struct outcome outcome = { .command = COMMAND_APPLY, .profile = profile->name };

	if (engine_apply(trial->host, profile, &request, &outcome, error) < 0)
		return -1;
	if (turn->pair == 0)
		record(trial, &outcome);
	if (interrupted())
		return error_set(error, EXIT_TROUBLE, TRIAL_INTERRUPTED);
	if (outcome.incomplete)
		return error_set(error, EXIT_TROUBLE, "%s", strv_join(outcome.warnings, "; "));
	VEC_FOREACH(item, outcome.items)
		if (item->enforced && item->status != STATUS_OK && item->status != STATUS_CHANGED &&
		    item->status != STATUS_SKIPPED)
			return error_set(error, item->status == STATUS_UNKNOWN ? EXIT_TROUBLE : EXIT_DRIFT,
					 "cannot set %s: %s", item_title(item),
					 str_or(item->message, "it did not hold"));
	if (!outcome.changed)
		strv_add_once(
			&trial->result->warnings,
			str_fmt("%s was already in effect before a run with it, so the two sides may not have differed",
				str_or(turn->experiment->setting, "the profile")));
	return 0;
}

/* Undoes the turn's writes. If the run has failed, the error already says why, and that message is kept. */
static int take_back(struct trial *trial, bool is_last, bool has_failed, struct error *error)
{
	struct outcome outcome = { .command = COMMAND_REVERT, .profile = trial->request->profile->name };
	const char *meddling = NULL;
	struct error own;
	int r = engine_trial_undo(trial->host, &outcome, &meddling, &own);

	if (is_last || has_failed || meddling || r < 0)
		record(trial, &outcome);
	if (r < 0) {
		*error = (struct error){ own.code, str_also(has_failed ? error->message : NULL, own.message),
					 .left_changes = true };
		return -1;
	}
	if (meddling && !has_failed)
		return error_set(error, EXIT_DRIFT, "%s during run %zu, so the runs cannot be compared", meddling,
				 trial->progress.done);
	return 0;
}

/*
 * Fails if something else has changed a tried setting. While the trial has nothing in effect, its journal cannot show
 * such a change, so this compares the host with a baseline, which the call before the first run takes. "r" is the run's
 * result; if it is an error, its message is kept.
 */
static int check_baseline(struct trial *trial, int r, struct error *error)
{
	struct request request = { .only = trial->result->tried, .purpose = PURPOSE_TRIAL };
	struct outcome plan = { .command = COMMAND_PLAN };
	const char *change = NULL;

	host_forget(trial->host);
	if (engine_plan(trial->host, trial->request->profile, &request, &plan, r < 0 ? NEW(struct error) : error) < 0)
		return -1;
	VEC_FOREACH(item, plan.items) {
		const char *key = change_key(item->setting, str_or(item->target, ""));
		const char *before = map_get(&trial->baseline, key);

		/* Where irqbalance runs, it is normal for IRQs to move. */
		if (!item->found || !strv_contains(request.only, item->setting) ||
		    (str_ends_with(item->setting, ".irq_affinity") && irqbalance_pid(trial->host)))
			continue;
		if (trial->progress.done == 0)
			map_set(&trial->baseline, key, (void *)item->found);
		else if (before && !streq(before, item->found) && !change)
			change = str_fmt("something else changed %s%s during run %zu", item_title(item),
					 item->secret ? "" : str_fmt(" from %s to %s", before, item->found),
					 trial->progress.done);
	}
	if (!change)
		return r;
	trial->remains = str_or(trial->remains, "that change stays, and the trial's own are undone");
	if (r == 0)
		return error_set(error, EXIT_DRIFT, "%s, so the runs cannot be compared", change);
	error->message = str_also(error->message, change);
	return r;
}

static void keep_values(struct trial *trial, const struct turn *turn, struct trial_values values)
{
	for (size_t i = 0; i < trial->warm_up.n; i++) {
		struct trial_row *row = &trial->result->rows.at[turn->first_row + i];
		struct pair *pair = &row->pairs[turn->pair];

		VEC_FOREACH(value, values) {
			if (streq(value->metric, row->metric)) {
				*(turn->with_profile ? &pair->after : &pair->before) = value->number;
				row->n_values++;
			}
		}
	}
}

static int take_turn(struct trial *trial, const struct turn *turn, struct error *error)
{
	const struct experiment *experiment = turn->experiment;
	const char *side =
		turn->with_profile ? str_fmt("with %s", str_or(experiment->setting, "the profile")) : "as found";
	bool writes = turn->with_profile && experiment->writes;
	uint64_t huge_bytes = memory_field(trial->host, HUGE_PAGES_FIELD);
	struct trial_values values = { 0 };
	bool has_grown_pool;
	int r;

	announce(trial, side);
	r = writes ? put_in_effect(trial, turn, error) : 0;
	has_grown_pool = writes && memory_field(trial->host, HUGE_PAGES_FIELD) > huge_bytes;
	if (r == 0)
		r = run_once(trial, turn->with_profile ? experiment->limits : (struct process_limits){ 0 }, &values,
			     error);
	if (r < 0 && !interrupted())
		error->message = str_fmt("in run %zu, %s: %s", trial->progress.done, side, error->message);
	host_forget(trial->host);
	if (writes && take_back(trial, turn->pair + 1 == trial->request->pairs, r < 0, error) < 0)
		return -1;
	if (has_grown_pool && memory_field(trial->host, HUGE_PAGES_FIELD) > huge_bytes) {
		if (r == 0)
			error_set(error, EXIT_DRIFT, "huge pages are still in use after run %zu", trial->progress.done);
		error->left_changes = true;
		trial->remains = "the host is NOT as it was: remove the files that hold huge pages, as in "
				 "/dev/hugepages, and then check each node's nr_hugepages";
		return -1;
	}
	keep_values(trial, turn, values);
	return check_baseline(trial, r, error);
}

static int run_pairs(struct trial *trial, const struct experiment *experiment, struct error *error)
{
	uint64_t now_ns = clock_now_ns();
	unsigned short seed[3] = { (unsigned short)(now_ns >> 32), (unsigned short)(now_ns >> 16),
				   (unsigned short)now_ns };
	struct turn turn = { experiment, trial->result->rows.n };
	unsigned pairs = trial->request->pairs;
	bool *profile_first = NEW_ARRAY(bool, pairs);

	statistics_order(profile_first, pairs, seed);
	VEC_FOREACH(value, trial->warm_up)
		VEC_PUSH(trial->result->rows,
			 { experiment->setting, value->metric, value->unit, NEW_ARRAY(struct pair, pairs) });
	for (unsigned run = 0; run < 2 * pairs; run++) {
		size_t warnings = trial->result->warnings.n;
		struct host_mark mark = host_mark(trial->host);

		turn.pair = run / 2;
		turn.with_profile = profile_first[turn.pair] == (run % 2 == 0);
		if (take_turn(trial, &turn, error) < 0)
			return -1;
		/*
		 * Free each turn's memory, so that a long trial does not grow, unless that memory holds a new warning.
		 */
		nvml_close_and_wait(trial->host);
		if (trial->result->warnings.n == warnings)
			host_release(trial->host, mark);
	}
	return 0;
}

static int run_experiments(struct trial *trial, struct experiments experiments, struct error *error)
{
	trial->progress.total = 1 + experiments.n * 2 * trial->request->pairs;
	if (check_baseline(trial, 0, error) < 0)
		return -1;
	trial->start_ms = clock_now_ms();
	announce(trial, "warming up");
	if (check_baseline(trial, run_once(trial, (struct process_limits){ 0 }, &trial->warm_up, error), error) < 0)
		return -1;
	if (trial->warm_up.n == 0)
		return error_set(error, EXIT_TROUBLE, "no probe gave a figure");
	VEC_FOREACH(experiment, experiments)
		if (run_pairs(trial, experiment, error) < 0)
			return -1;
	return 0;
}

/* A probe that failed in some run has no row; a warning has said why. */
static void compare(struct trial_result *result)
{
	size_t kept = 0;

	VEC_FOREACH(row, result->rows)
		if (row->n_values == (size_t)2 * result->pairs)
			result->rows.at[kept++] = *row;
	result->rows.n = kept;
	result->confidence = statistics_confidence(kept);
	VEC_FOREACH(row, result->rows)
		row->comparison = statistics_compare(row->pairs, result->pairs, result->confidence);
}

/* Ends the trial in the journal, and adds to any error the state in which the host is left. */
static int conclude(struct trial *trial, int r, struct error *error)
{
	struct error own;

	if (r < 0 && error->left_changes && !trial->remains) {
		error->message =
			str_fmt("%s; the host is NOT as it was, so run `hosttune revert --last`", error->message);
		return -1;
	}
	if (engine_trial_end(trial->host, &own) < 0)
		strv_add_once(&trial->result->warnings, own.message);
	if (trial->workload.has_strays)
		trial->remains = str_also(trial->remains, "the host is NOT as it was until those processes end");
	if (r < 0 && error->code != EXIT_USAGE)
		error->message = str_also(error->message, str_or(trial->remains, "the host is as it was"));
	return r;
}

static int run_under_lock(struct trial *trial, struct error *error)
{
	CLEANUP_CLOSE int lock = lock_take_for_trial(trial->host, error);
	const struct trial_request *request = trial->request;
	struct experiments experiments = { 0 };
	const char *leftover;
	int r;

	if (lock < 0)
		return -1;
	trial->workload.trial_lock = lock;
	leftover = engine_trial_leftover(trial->host);
	if (engine_trial_begin(trial->host, request->profile->name, error) < 0)
		return -1;
	if (leftover)
		VEC_PUSH(trial->result->warnings, leftover);
	/* These signals would kill us with the profile in effect, and Ctrl-Z would stop us but not the command. */
	for (const int *number = (const int[]){ SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, 0 }; *number; number++)
		signal(*number, SIG_IGN);
	r = experiments_find(trial->host, request, &trial->workload, &experiments, trial->result, error);
	if (r == 0 && experiments.n > 0)
		r = run_experiments(trial, experiments, error);
	return conclude(trial, r, error);
}

/*
 * Refreshes do nothing during a trial, so one must follow it. A child process asks for that refresh when the other end
 * of its socket closes, which also happens once a killed trial's keeper has finished. Returns our end of the socket, or
 * -1; the timer's next refresh follows in any case.
 */
static int arrange_refresh(struct host *host, pid_t *ret_child)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*ret_child = fork();
	if (*ret_child == 0) {
		keeper_begin(getppid());
		close(ends[0]);
		recv(ends[1], &(char){ 0 }, 1, 0);
		fs_open_or_create(host, REFRESH_FLAG_PATH, 0644);
		_exit(0);
	}
	close(ends[1]);
	return ends[0];
}

int trial_run(struct host *host, const struct trial_request *request, struct trial_result *result, struct error *error)
{
	struct trial trial = { host, request, result, request->workload };
	pid_t child = 0;
	int alive, r;

	result->pairs = request->pairs;
	if (engine_validate(request->profile, error) < 0 ||
	    workload_prepare(&trial.workload, request->metric, error) < 0)
		return -1;
	alive = arrange_refresh(host, &child);
	r = run_under_lock(&trial, error);
	closep(&alive);
	if (child > 0)
		child_await(child, clock_now_ms() + host->timeout_ms);
	if (trial.workload.metric)
		regfree(trial.workload.metric);
	if (r == 0)
		compare(result);
	return r;
}
