/* Chooses the records that revert and --atomic restore, and updates the journal around the writes. */
#include <errno.h>

#include "engine/restore.h"
#include "resources/kinds.h"

/*
 * hosttune's own files outlive the journal, and the original of each is its absence. So they are found by searching the
 * disk.
 */
static struct records all_originals(struct run *run)
{
	struct leftovers leftovers = resources_on_disk(run->host);
	struct records records = { 0 };
	struct map on_disk = { 0 };

	if (run->host->fault) {
		outcome_warn(run->outcome, "cannot find all of hosttune's own files: %s", host_take_fault(run->host));
		run->outcome->incomplete = true;
	}
	VEC_FOREACH(leftover, leftovers)
		map_add(&on_disk, leftover->resource.id);
	VEC_EACH(record, journal_squash(run->journal.runs.at, run->journal.runs.n)) {
		if (record->kind->lifetime == LIFETIME_DISK)
			record->before = (struct recorded){ NULL, resource_presence(record->kind, NULL) };
		if (!map_get(&on_disk, record->name))
			VEC_PUSH(records, record);
	}
	VEC_FOREACH(leftover, leftovers)
		VEC_PUSH(records,
			 NEW_FROM(struct record, leftover->resource.kind, leftover->resource.id, leftover->setting, "",
				  .before.words = resource_presence(leftover->resource.kind, NULL)));
	return records;
}

/*
 * Returns a map with each resource that one of request->keepers claims. The value is the state that the first such
 * profile wants, or "" if the resource is to stay as it is.
 */
static struct map find_kept(const struct run *run)
{
	struct selection selection = { .only = strv_from(WORDS(run->request->kept_section)) };
	struct map kept = { 0 };

	VEC_EACH(keeper, run->request->keepers) {
		struct profile whole = profile_with_every_device(keeper);

		VEC_EACH(member, layout_build(run->host, &whole, selection, PHASE_MAIN).members) {
			const char *id = member->slot->resource.id, *fix;

			slot_inspect(run->host, member->slot);
			fix = member->now.fixes.n > 0 && member->claim->enforce ? member->now.fixes.at[0] : "";
			if (streq(fix, member->slot->reading.state) || !profile_has(keeper, member->claim->entry))
				fix = "";
			if (id && (!*fix || !map_get(&kept, id)))
				map_set(&kept, id, (void *)fix);
		}
	}
	return kept;
}

struct records undo_selected(const struct run *run, struct records records)
{
	const struct request *request = run->request;
	struct map kept = find_kept(run);
	struct records chosen = { 0 };

	VEC_EACH(record, records) {
		const char *goal = request->keepers.n > 0 ? map_get(&kept, record->name) : "";
		bool is_kept =
			goal && request->kept_section && setting_is_under(record->setting, request->kept_section);

		if (!setting_is_selected(request->only, record->setting) || (is_kept && !*goal) ||
		    !(host_has(run->host, HAS_KERNEL_STATE) || record->kind->lifetime == LIFETIME_DISK))
			continue;
		if (is_kept)
			record->before = (struct recorded){ goal, resource_presence(record->kind, goal) };
		VEC_PUSH(chosen, record);
	}
	return chosen;
}

struct records undo_originals(struct run *run)
{
	return undo_selected(run, all_originals(run));
}

/*
 * Records the bystanders: resources that the writes may disturb but do not restore, because --only leaves them out or
 * an earlier revert has restored them.
 */
static struct watch_list watch_bystanders(struct run *run, struct steps steps)
{
	struct watch_list watched = { 0 };
	struct map restored = { 0 };

	VEC_FOREACH(step, steps)
		map_add(&restored, step->resource.id);
	VEC_FOREACH(step, steps) {
		const char *problem =
			step->result == STEP_WAITING ? restore_watch(run, step, &restored, &watched) : NULL;

		if (problem)
			run_stop(run, str_fmt("%s; nothing was changed", problem));
	}
	return watched;
}

/* Gives the bystanders their values back. Their records stay in the journal only if that fails or is interrupted. */
static void put_bystanders_back(struct run *run, struct watch_list watched)
{
	bool owed = false;

	VEC_FOREACH(bystander, watched) {
		const struct resource *resource = &bystander->resource;
		const char *state = bystander->record->before.state;
		struct write_result result = { 0 };
		struct finding now = resource_read(run->host, resource);
		int r;

		if (now.state && !streq(now.state, state))
			state = restore_keepable(run, resource, state);
		r = now.verdict == VERDICT_SKIPPED || streq(now.state, state) || resource_is_derived(resource) ?
			    0 :
			    resource->kind->write(run->host, resource, state, &result);
		host_take_fault(run->host);
		if (r < 0)
			outcome_warn(run->outcome, "%s was changed along with %s: %s", resource->id,
				     bystander->record->setting, result.message);
		if (r == 0 || r == -EBUSY) /* EBUSY means that the kernel does not allow both values */
			bystander->record->kind = NULL;
		else
			owed = true;
	}
	run->outcome->incomplete |= owed;
	if (watched.n == 0 || owed)
		return;
	/* A revert that reloads systemd comes here twice, and then needs a new run for its bystanders. */
	if (run->journal.runs.at[--run->journal.runs.n] == run->writes) {
		run->writes = NULL;
		run->records = (struct map){ 0 };
	}
}

/*
 * Runs before the writes. It marks the record of a resource that is about to be written or disturbed as unfinished, so
 * that after a crash a revert restores the resource whatever it holds.
 */
static void open_record(struct record *record, const struct step *step, UNUSED bool is_latest)
{
	if (step->result == STEP_LEFT && step->resource.kind->coupled)
		record->before = (struct recorded){ step->start.state, step->start.state };
	else if (step->result != STEP_WAITING && step->result != STEP_UNTOUCHED)
		return;
	record->finished = false;
}

/* Runs after the writes, and leaves in the journal only the originals that are still owed. */
static void close_record(struct record *record, const struct step *step, bool is_latest)
{
	if (step->result == STEP_RESTORED || step->result == STEP_UNTOUCHED || step->result == STEP_LEFT)
		record->kind = NULL;
	else if (step->result == STEP_FAILED && is_latest) /* earlier records stay, for a later --last */
		record_finish(record, step->now,
			      streq(step->now.state, record->after.state) ? record->after.words : step->now.state);
}

static void update_journal(struct journal_run *const *runs, size_t n_runs, struct steps steps,
			   void (*update)(struct record *record, const struct step *step, bool is_latest))
{
	struct map by_key = { 0 }, seen = { 0 };

	VEC_FOREACH(step, steps)
		map_set(&by_key, journal_key(step->record->kind, step->record->name), step);
	for (size_t i = n_runs; i-- > 0;) {
		VEC_EACH(record, runs[i]->records) {
			const struct step *step =
				record->kind ? map_get(&by_key, journal_key(record->kind, record->name)) : NULL;

			if (step)
				update(record, step, map_add(&seen, journal_key(record->kind, record->name)));
		}
	}
}

static void commit_steps(struct run *run, struct steps steps, bool keep)
{
	const char *why = run_commit(run, keep);

	VEC_FOREACH(step, steps) {
		if (why && step->resource.kind->commit && step->result == STEP_RESTORED) {
			step->result = STEP_FAILED;
			step->now = step->start;
			step->message = why;
		}
	}
}

void undo_steps(struct run *run, struct journal_run *const *runs, size_t n_runs, struct steps steps, bool interruptible)
{
	if (restore_has_work(steps)) {
		/* --atomic, like a trial, restores all that its run has disturbed, so it has no bystanders. */
		struct watch_list bystanders = interruptible ? watch_bystanders(run, steps) : (struct watch_list){ 0 };

		if (interruptible && run->stopped)
			return;
		update_journal(runs, n_runs, steps, open_record);
		if (!run_save(run))
			return;
		restore_write(run, steps, interruptible);
		put_bystanders_back(run, bystanders);
		commit_steps(run, steps, !(interruptible && run->stopped));
	}
	/* An interrupted revert has yet to repair what it disturbed, so it keeps every record for the next revert. */
	if (interruptible && run->stopped)
		return;
	update_journal(runs, n_runs, steps, close_record);
	run_save(run);
}

void undo_note_reload(struct run *run)
{
	VEC_FOREACH(item, run->outcome->items) {
		if (streq(item->action, "reload")) {
			item->status = STATUS_CHANGED;
			item->action = NULL;
		}
	}
}

void undo_own_writes(struct run *run)
{
	struct steps steps, unfinished = { 0 };

	if (!run->writes)
		return;
	steps = restore_prepare(run, journal_squash(&run->writes, 1));
	undo_steps(run, &run->writes, 1, steps, false);

	/*
	 * So far the outcome has only the items of pruning, which is now undone. The profile's own items are made
	 * later.
	 */
	VEC_FOREACH(item, run->outcome->items)
		if (item->status == STATUS_CHANGED || item->status == STATUS_PENDING)
			*item = (struct item){ item->setting,
					       item->target,
					       STATUS_DRIFT,
					       item->want,
					       item->found,
					       .enforced = true,
					       .message = "undone, since another item failed",
					       .noun = item->noun,
					       .gpu = -1 };
	VEC_FOREACH(step, steps)
		if (step->result == STEP_FAILED || step->result == STEP_UNREADABLE || step->result == STEP_WAITING ||
		    step->result == STEP_WITHHELD)
			VEC_PUSH(unfinished, *step);
	restore_report(run, unfinished, "could not be undone; run revert --last");
}
