/* What earlier runs wrote for settings that have since left the profile. */
#include "engine/restore.h"

/* False if some setting's targets could not be found, so that nobody can tell what is claimed. */
static bool find_claimed(struct run *run, struct map *claimed)
{
	for (enum phase phase = 0; phase < PHASE_CHECKS; phase++) {
		struct layout layout = run->selection.only.n || run->selection.left_alone.n || run->selection.wants ?
					       layout_build(run->host, run->profile, (struct selection){ 0 }, phase) :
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

/* The records of what the profile no longer claims, by any of its settings, with their side effects. */
static struct records stale_records(struct run *run)
{
	struct records originals = undo_originals(run), suspects = { 0 }, stale = { 0 };
	struct map settings = { 0 }, claimed = { 0 }, still_claimed = { 0 }, stale_causes = { 0 };

	VEC_EACH(entry, run->profile->entries)
		map_add(&settings, entry->setting);

	VEC_EACH(record, originals)
		if (!map_get(&settings, record->setting) || !record->kind->stays_with_setting)
			VEC_PUSH(suspects, record);
	if (suspects.n == 0)
		return stale;
	if (!find_claimed(run, &claimed)) {
		if (run->request->prune)
			outcome_warn(run->outcome,
				     "nothing was pruned, since some setting's targets could not be found");
		run->outcome->incomplete |= run->request->prune;
		return stale;
	}

	VEC_EACH(record, suspects) {
		struct resource resource;

		record->kind->from_name(run->host, record->name, &resource);
		if (host_take_fault(run->host) || map_get(&claimed, resource.id))
			record->kind = NULL;
		if (!record->side_effect)
			map_add(record->kind ? &stale_causes : &still_claimed, record_cause(record));
	}
	VEC_EACH(record, suspects) {
		const char *cause = record_cause(record);
		bool cause_stays = map_get(&still_claimed, cause) ||
				   (map_get(&settings, record->setting) && !map_get(&stale_causes, cause));

		if (record->kind && !(record->side_effect && cause_stays))
			VEC_PUSH(stale, record);
	}
	return stale;
}

/* Pruning is a write like any other, so that --last and --atomic can take it back. */
static void prune(struct run *run, struct steps steps)
{
	struct record **records = NEW_ARRAY(struct record *, steps.n);
	struct watch_list watched = { 0 };

	for (size_t i = 0; i < steps.n; i++) {
		const struct step *step = &steps.at[i];
		struct record details = *step->record;
		const char *problem;

		if (step->start.verdict != VERDICT_HOLDS || (step->result != STEP_WAITING && !details.side_effect))
			continue;
		details.intended = details.before.state;
		details.before = (struct recorded){ step->start.state,
						    str_or(details.after.words,
							   resource_presence(details.kind, step->start.state)) };
		records[i] = run_record(run, &step->resource, &details);
		problem = records[i] ? restore_watch(run, step, NULL, &watched) : host_take_fault(run->host);
		if (problem) {
			run_stop(run, problem);
			return;
		}
	}
	if (!run_save(run))
		return;
	restore_write(run, steps, true);
	run_finish_watching(run, watched);
	for (size_t i = 0; i < steps.n; i++)
		if (records[i])
			record_finish(records[i], resource_read(run->host, &steps.at[i].resource),
				      steps.at[i].record->before.words);
	run_save(run);
}

/* Whether the configured profile has it, so that pruning it would strip the site's tuning. The ids are found once. */
static bool is_configured(struct run *run, const struct step *step, struct map **ids)
{
	const struct profile *configured = run->request->configured;

	if (!configured)
		return false;
	if (!*ids) {
		*ids = NEW(struct map);
		for (enum phase phase = 0; phase < PHASE_CHECKS; phase++) {
			struct layout layout = layout_build(run->host, configured, (struct selection){ 0 }, phase);

			VEC_EACH(slot, layout.slots)
				if (slot->resource.id)
					map_add(*ids, slot->resource.id);
		}
	}
	return map_get(*ids, step->resource.id);
}

/* Without --prune: warns about what stays, and returns what goes all the same. */
static struct steps only_perishable(struct run *run, struct steps steps)
{
	struct steps perishable = { 0 };
	struct map *configured = NULL;

	VEC_FOREACH(step, steps) {
		const struct record *record = step->record;
		bool goes = false;

		VEC_EACH(entry, run->profile->entries)
			goes = goes ||
			       (record->kind->lifetime == LIFETIME_CLAIM && streq(entry->setting, record->setting));
		goes = goes && !strv_contains(run->request->left_alone, record->setting);
		if (goes && step->result == STEP_WAITING)
			VEC_PUSH(perishable, *step);
		else if (step->result == STEP_WAITING && !record->side_effect && !run->may->is_routine &&
			 !is_configured(run, step, &configured))
			outcome_warn(run->outcome, LEFT_THE_PROFILE,
				     resource_title(record->setting, &step->resource, step->start.state));
	}
	return perishable;
}

void prune_stale(struct run *run)
{
	struct steps steps = restore_prepare(run, stale_records(run)), reported = { 0 };

	if (!run->request->prune)
		steps = only_perishable(run, steps);
	if (run_writes(run) && restore_has_work(steps))
		prune(run, steps);
	VEC_FOREACH(step, steps)
		if (step->result != STEP_UNTOUCHED)
			VEC_PUSH(reported, *step);
	restore_report(run, reported, "no longer in the profile");
}
