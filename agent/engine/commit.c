/*
 * Some kinds collect a run's writes in a draft, and commit them together. If the commit fails, the run corrects its
 * items, its list of changes and its journal.
 */
#include "engine/run.h"
#include "resources/kinds.h"

static void drop_changes(struct run *run)
{
	struct alterations all = run->outcome->changes;

	run->outcome->changes = (struct alterations){ 0 };
	run->changes = (struct map){ 0 };
	VEC_FOREACH(change, all) {
		const char *key = change_key(change->setting, change->target);

		if (map_get(&run->drafted, key))
			continue;
		map_set(&run->changes, key, NEW_FROM(size_t, run->outcome->changes.n));
		VEC_PUSH(run->outcome->changes, *change);
	}
	run->outcome->changed = run->outcome->changes.n > 0 || run->outcome->reloaded;
}

/* Fails the drafted items that pruning has reported already, and the slots whose items are yet to be made. */
static void fail_items(struct run *run, const char *why)
{
	VEC_FOREACH(item, run->outcome->items) {
		if (map_get(&run->drafted, change_key(item->setting, item->target))) {
			item->status = STATUS_FAILED;
			item->action = NULL;
			item->message = why;
		}
	}
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		VEC_EACH(slot, run->phases[phase].slots) {
			if (!slot->resource.kind->commit)
				continue;
			slot_inspect(run->host, slot);
			if (slot->attempts > 0)
				slot->obstacle = why;
		}
	}
}

static void drop_records(struct run *run)
{
	if (!run->writes)
		return;
	VEC_EACH(record, run->writes->records)
		if (record->kind && record->kind->commit)
			record->kind = NULL;
	run_save(run);
}

const char *run_commit(struct run *run, bool keep)
{
	const char *why = resources_commit(run->host, keep);

	if (!keep && run->drafted.used > 0)
		why = "not written, since the run stopped";
	if (why) {
		drop_changes(run);
		fail_items(run, why);
		drop_records(run);
	}
	run->drafted = (struct map){ 0 };
	return why;
}
