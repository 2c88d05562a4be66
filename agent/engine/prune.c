/* What earlier runs wrote for settings that have since left the profile. */
#include "engine/restore.h"

/* False if some setting's targets could not be found, so that nobody can tell what is claimed. */
static bool find_claimed(struct run *run, struct map *claimed)
{
	for (enum phase phase = 0; phase < PHASE_CHECKS; phase++) {
		struct layout layout = run->request->only.n ?
					       layout_build(run->host, run->profile, (struct strv){ 0 }, phase) :
					       run->phases[phase];

		VEC_EACH(slot, layout.slots) {
			if (slot->resource.id)
				map_add(claimed, slot->resource.id);
			else if (resource_read(run->host, &slot->resource).verdict == VERDICT_UNKNOWN)
				return false;
		}
	}
	return true;
}

/* The records of settings that the profile no longer has, unless another of its settings has taken the resource over.
 */
static struct records stale_records(struct run *run)
{
	struct records originals = undo_originals(run), orphans = { 0 }, stale = { 0 };
	struct map settings = { 0 }, claimed = { 0 }, taken_over = { 0 };

	VEC_EACH(entry, run->profile->entries)
		map_add(&settings, entry->setting);
	VEC_EACH(record, originals)
		if (!map_get(&settings, record->setting))
			VEC_PUSH(orphans, record);
	if (orphans.n == 0 || !find_claimed(run, &claimed))
		return stale;

	VEC_EACH(record, orphans) {
		struct resource resource;

		record->kind->from_name(run->host, record->name, &resource);
		if (host_take_fault(run->host) || map_get(&claimed, resource.id)) {
			if (!record->side_effect)
				map_add(&taken_over, record_cause(record));
			record->kind = NULL;
		}
	}
	VEC_EACH(record, orphans)
		if (record->kind && !(record->side_effect && map_get(&taken_over, record_cause(record))))
			VEC_PUSH(stale, record);
	return stale;
}

/* Pruning is a write like any other, so that --last and --atomic can take it back. */
static void prune(struct run *run, struct steps steps)
{
	struct record **records = NEW_ARRAY(struct record *, steps.n);

	for (size_t i = 0; i < steps.n; i++) {
		const struct step *step = &steps.at[i];
		struct record details = *step->record;

		if (step->start.verdict != VERDICT_HOLDS || (step->result != STEP_WAITING && !details.side_effect))
			continue;
		details.intended = details.before.state;
		details.before = (struct recorded){ step->start.state, str_or(details.after.words, "present") };
		records[i] = run_record(run, &step->resource, &details);
		if (!records[i]) {
			run_stop(run, host_take_fault(run->host));
			return;
		}
	}
	if (!run_save(run))
		return;
	restore_write(run, steps, true);
	for (size_t i = 0; i < steps.n; i++)
		if (records[i])
			record_finish(records[i], resource_read(run->host, &steps.at[i].resource),
				      steps.at[i].record->before.words);
	run_save(run);
}

void prune_stale(struct run *run)
{
	struct steps steps = restore_prepare(run, stale_records(run)), reported = { 0 };

	if (!run->request->prune) {
		VEC_FOREACH(step, steps)
			if (step->result == STEP_WAITING && !step->record->side_effect)
				outcome_warn(run->outcome,
					     "%s has left the profile but is still set; apply --prune restores it",
					     step->record->setting);
		return;
	}
	if (run_writes(run) && restore_has_work(steps))
		prune(run, steps);
	VEC_FOREACH(step, steps)
		if (step->result != STEP_UNTOUCHED)
			VEC_PUSH(reported, *step);
	restore_report(run, reported, "no longer in the profile");
}
