/* revert: restores what the journal and the disk say that hosttune has written. */
#include "engine/restore.h"
#include "resources/kinds.h"

/*
 * The change that --last undoes: the latest that someone asked for. Any runs after it are refreshes, which --last
 * passes over.
 */
struct last_change {
	size_t first, end; /* a range of the journal's runs; a boot's change is several runs */
};

static struct last_change find_last_change(const struct journal *journal)
{
	struct journal_run *const *runs = journal->runs.at;
	size_t end = journal_last_change(journal), first;

	if (end == 0)
		return (struct last_change){ 0, 0 };
	if (runs[end - 1]->role == RUN_TRIAL)
		return (struct last_change){ end - 1, end };
	first = end - 1;
	while (first > 0 && runs[first - 1]->role == RUN_EARLY)
		first--;
	return (struct last_change){ first, end };
}

/*
 * Returns the records of what the change wrote. If a refresh has written the same resource since, the refresh's value
 * is the one that the resource is expected to hold now.
 */
static struct records records_of(const struct journal *journal, struct last_change change)
{
	struct records chosen = { 0 };
	struct map keys = { 0 };

	VEC_EACH(record, journal_squash(journal->runs.at + change.first, change.end - change.first))
		map_add(&keys, journal_key(record->kind, record->name));
	VEC_EACH(record, journal_squash(journal->runs.at + change.first, journal->runs.n - change.first))
		if (map_get(&keys, journal_key(record->kind, record->name)))
			VEC_PUSH(chosen, record);
	return chosen;
}

/*
 * The original of a resource that has vanished stays in the journal, but must not keep the next --last from moving on
 * to the change before.
 */
static void pass_over_vanished(struct run *run, struct last_change change, struct steps steps)
{
	VEC_FOREACH(step, steps)
		if (step->result == STEP_FAILED || step->result == STEP_UNREADABLE || step->result == STEP_WITHHELD)
			return;
	if (change.first == change.end || run->stopped || run->request->only.n)
		return;
	if (change.first == 0 && run->journal.runs.at[0]->role != RUN_TRIAL)
		return;
	for (size_t i = change.first; i < change.end; i++)
		run->journal.runs.at[i]->role = RUN_HELD;
	run_save(run);
}

static void restore_all(struct run *run)
{
	struct journal *journal = &run->journal;
	bool last = run->request->last;
	struct last_change change = last ? find_last_change(journal) : (struct last_change){ 0 };
	struct steps steps =
		restore_prepare(run, last ? undo_selected(run, records_of(journal, change)) : undo_originals(run));

	if (last && steps.n == 0 && change.end > 0 && journal->runs.at[change.first]->role == RUN_TRIAL)
		outcome_warn(run->outcome,
			     "the last change was a trial that was cut short, and it has left nothing to undo");
	if (run_writes(run) && !last && run->request->only.n == 0)
		trials_become_changes(journal);
	if (run_writes(run)) {
		undo_steps(run, journal->runs.at + change.first, journal->runs.n - change.first, steps, true);
		if (last)
			pass_over_vanished(run, change, steps);
		resources_tidy(run->host);
	}
	restore_report(run, steps, NULL);
}

/* Drops the items that a second try will report again. */
static void drop_failed_items(struct outcome *outcome)
{
	size_t kept = 0;

	VEC_FOREACH(item, outcome->items)
		if (item->status != STATUS_FAILED && item->status != STATUS_UNKNOWN && item->status != STATUS_SKIPPED)
			outcome->items.at[kept++] = *item;
	outcome->items.n = kept;
}

int engine_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error)
{
	struct run run = run_new(COMMAND_REVERT, host, request, outcome);

	if (run_begin(&run, error) < 0)
		return -1;

	restore_all(&run);
	if (!run.needs_reload || !run_reload(&run))
		return 0;
	undo_note_reload(&run);
	/* A limit that systemd still had in force before the reload may have made a write fail, so try again. */
	if (outcome_count(outcome, STATUS_FAILED) > 0) {
		drop_failed_items(outcome);
		restore_all(&run);
	}
	return 0;
}
