/* Keeps a trial's run in the journal. The trial's writes are made by engine_apply(), with PURPOSE_TRIAL. */
#include "engine/restore.h"

static const struct request as_a_trial = { .purpose = PURPOSE_TRIAL };

void trials_become_changes(struct journal *journal)
{
	VEC_EACH(run, journal->runs)
		if (run->role == RUN_TRIAL)
			run->role = RUN_CHANGED;
}

const char *engine_trial_leftover(struct host *host)
{
	struct strv settings = { 0 };
	struct journal journal;

	if (journal_load(host, &journal, NEW(struct error)) < 0)
		return NULL;
	VEC_EACH(run, journal.runs)
		VEC_EACH(record, run->records)
			if (run->role == RUN_TRIAL && !record->side_effect && !record_is_void(record))
				strv_add_once(&settings, record->setting);
	if (settings.n == 0)
		return NULL;
	return str_fmt("a trial was cut short, and has not restored %s; `hosttune revert --last` does%s",
		       strv_join(settings, ", "),
		       journal.runs.at[journal_last_change(&journal) - 1]->role == RUN_TRIAL ?
			       "" :
			       ", but it undoes the later changes first");
}

int engine_trial_begin(struct host *host, const char *profile, struct error *error)
{
	struct run run = run_new(COMMAND_APPLY, host, &as_a_trial, &(struct outcome){ 0 });
	const struct journal_run *last;
	size_t end;

	if (run_begin(&run, error) < 0)
		return -1;
	end = journal_last_change(&run.journal);
	last = end ? run.journal.runs.at[end - 1] : NULL;
	if (last && last->role == RUN_TRIAL && journal_run_has_changes(last))
		return error_set(error, EXIT_TROUBLE,
				 "an earlier trial was cut short, and its settings are still in effect; run `hosttune "
				 "revert --last` first");
	VEC_EACH(earlier, run.journal.runs)
		if (earlier->role == RUN_TRIAL && !journal_run_has_changes(earlier))
			earlier->role = RUN_CHANGED; /* an empty run of this role is dropped on saving */
	VEC_PUSH(run.journal.runs, NEW_FROM(struct journal_run, .profile = profile, .role = RUN_TRIAL));
	return journal_save(host, &run.journal, error);
}

/* Describes a write of the trial that something else has changed since, or returns NULL. */
static const char *find_meddling(struct steps steps)
{
	VEC_FOREACH(step, steps) {
		const struct record *record = step->record;

		if (!record->side_effect && record->finished && !record_is_void(record) &&
		    (step->result == STEP_LEFT || step->result == STEP_UNTOUCHED))
			return str_fmt("something else changed %s%s", record->setting,
				       record->secret ?
					       "" :
					       str_fmt(" from %s to %s", record->after.state, step->start.state));
	}
	return NULL;
}

int engine_trial_undo(struct host *host, struct outcome *outcome, const char **ret_meddling, struct error *error)
{
	struct run run = run_new(COMMAND_REVERT, host, &as_a_trial, outcome);
	struct journal_run **own;
	struct records records;
	struct steps steps;

	if (run_begin(&run, error) < 0)
		return -1;
	own = run.journal.runs.n ? &run.journal.runs.at[run.journal.runs.n - 1] : NULL;
	if (!own || (*own)->role != RUN_TRIAL)
		return error_set(error, EXIT_TROUBLE, "the journal has lost the trial's originals");
	records = journal_squash(own, 1);
	steps = restore_prepare(&run, records);
	*ret_meddling = find_meddling(steps);
	if (*ret_meddling) {
		/* An unfinished record is restored whatever its resource holds. */
		VEC_EACH(record, records)
			record->finished = record_is_void(record);
		steps = restore_prepare(&run, records);
	}
	undo_steps(&run, own, 1, steps, false);
	restore_report(&run, steps, NULL);

	if (run.stopped)
		return error_set(error, EXIT_TROUBLE, "%s", outcome->warnings.at[outcome->warnings.n - 1]);
	VEC_FOREACH(item, outcome->items)
		if (item->status != STATUS_OK && item->status != STATUS_CHANGED)
			return error_set(error, item->status == STATUS_FAILED ? EXIT_DRIFT : EXIT_TROUBLE,
					 "cannot restore %s: %s", item_title(item),
					 str_or(item->message, "it did not hold"));
	return 0;
}

int engine_trial_end(struct host *host, struct error *error)
{
	struct journal journal;

	if (journal_load(host, &journal, error) < 0)
		return -1;
	/* The trial's run can now hold only the originals of side effects whose resources have gone. */
	if (journal.runs.n > 0 && journal.runs.at[journal.runs.n - 1]->role == RUN_TRIAL)
		journal.runs.at[journal.runs.n - 1]->role = RUN_HELD;
	return journal_save(host, &journal, error);
}
