/* Pruning restores what earlier runs wrote, once the profile no longer claims it. */
#include "engine/restore.h"

/* What some profiles ask for. */
struct coverage {
	struct map settings, resources; /* "resources" maps each id to the first member that claims it */
	bool is_partial;                /* some setting's targets could not be found */
};

/*
 * Adds the profile to the coverage. Another profile may have written some entries of a list that accumulates, so a
 * former profile's lists (without with_lists) count only by their resources, not by their setting.
 */
static void cover(struct run *run, const struct profile *profile, bool with_lists, struct coverage *coverage)
{
	VEC_EACH(entry, profile->entries)
		if (with_lists || entry->key->type->list != LIST_ACCUMULATES)
			map_add(&coverage->settings, entry->setting);
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		VEC_EACH(member, layout_build(run->host, profile, (struct selection){ 0 }, phase).members) {
			const struct resource *resource = &member->slot->resource;

			if (resource->id && !map_get(&coverage->resources, resource->id))
				map_set(&coverage->resources, resource->id, member);
			else if (!resource->id && resource_read(run->host, resource).verdict == VERDICT_UNKNOWN)
				coverage->is_partial = true;
		}
	}
}

static bool covers(struct host *host, const struct coverage *coverage, const struct resource *resource)
{
	bool is_claimed = map_get(&coverage->resources, resource->id);

	if (!is_claimed && resource->kind->aliases)
		VEC_EACH(id, resource->kind->aliases(host, resource))
			is_claimed |= map_get(&coverage->resources, id) != NULL;
	return is_claimed;
}

struct search {
	struct run *run;
	struct coverage now, former;
};

static bool setting_has_left(const struct search *search, const char *setting)
{
	return !map_get(&search->now.settings, setting) &&
	       (search->run->request->prune || map_get(&search->former.settings, setting));
}

/* Whether a resource that the profile does not claim is to be restored. */
static bool is_given_up(const struct search *search, const struct record *record, const struct resource *resource)
{
	const struct request *request = search->run->request;

	if (setting_has_left(search, record->setting) || covers(search->run->host, &search->former, resource))
		return true;
	if (record->kind->lifetime == LIFETIME_CLAIM && map_get(&search->now.settings, record->setting))
		return request->prune || !strv_contains(request->left_alone, record->setting);
	return request->prune && !record->kind->stays_with_setting;
}

/* Whether the former profile had some claim on the resource that the present one lacks. */
static bool has_lost_a_claim(const struct slot *now, const struct slot *was)
{
	VEC_EACH(former, was->members) {
		bool stays = false;

		VEC_EACH(member, now->members)
			stays |= entries_agree(member->claim->entry, former->claim->entry);
		if (!stays)
			return true;
	}
	return false;
}

/*
 * Whether the resource holds a value that only a former generation asked for, and that the new profile's looser
 * constraint would let stay. If so, this changes the record's goal to what the new profile would have given on a fresh
 * host. A file of hosttune's own is removed, and written again later if it is still needed.
 */
static bool is_outgrown(const struct search *search, struct record *record, const char *id)
{
	struct member *now = map_get(&search->now.resources, id), *was = map_get(&search->former.resources, id);
	const char *original = record->before.state;
	const struct claim *claim = now ? now->claim : NULL;
	struct strv fresh;

	if (!now || !was || record->side_effect || !claim->enforce || claim->constraint.one_of.n == 1 ||
	    !has_lost_a_claim(now->slot, was->slot))
		return false;
	slot_inspect(search->run->host, now->slot);
	slot_inspect(search->run->host, was->slot);
	fresh = constraints_solve(slot_constraints(now->slot), original);
	if (slot_offender(now->slot) || fresh.n == 0)
		return false;
	VEC_EACH(former, was->slot->members)
		if (former->now.verdict == VERDICT_DIFFERS)
			return false;
	if (record->kind->removable)
		return !constraint_holds(&was->claim->constraint, fresh.at[0]);
	if (!strv_contains(fresh, original))
		record->before = (struct recorded){ fresh.at[0], claim->show ? claim->show(fresh.at[0]) : fresh.at[0] };
	return !claim->judge;
}

static bool may_give_up_any(const struct request *request, struct records records)
{
	VEC_EACH(record, records)
		if (request->prune || request->former.n > 0 || record->kind->lifetime == LIFETIME_CLAIM)
			return true;
	return false;
}

/*
 * A device may be missing only for the moment. So, except under --prune, a profile also covers the overrides that fail
 * for lack of a device.
 */
static struct search begin_search(struct run *run)
{
	struct profile now = run->request->prune ? *run->profile : profile_with_every_device(run->profile);
	struct search search = { run };

	cover(run, &now, true, &search.now);
	VEC_EACH(profile, run->request->former) {
		struct profile former = profile_with_every_device(profile);

		cover(run, &former, false, &search.former);
	}
	return search;
}

/*
 * Returns the records to restore, with their side effects. *ret_is_doubtful is set if some targets could not be read,
 * so that the profile may claim those records after all.
 */
static struct records stale_records(struct run *run, bool *ret_is_doubtful)
{
	struct records originals = undo_originals(run), unclaimed = { 0 }, stale = { 0 };
	struct map going = { 0 }, staying = { 0 };
	struct search search;

	*ret_is_doubtful = false;
	if (!may_give_up_any(run->request, originals))
		return stale;
	search = begin_search(run);
	VEC_EACH(record, originals) {
		struct resource resource;
		bool goes;

		record->kind->from_name(run->host, record->name, &resource);
		goes = !host_take_fault(run->host) &&
		       (covers(run->host, &search.now, &resource) ?
				is_outgrown(&search, record, resource.id) :
				record->side_effect || is_given_up(&search, record, &resource));
		if (goes)
			VEC_PUSH(unclaimed, record);
		if (!record->side_effect)
			map_add(goes ? &going : &staying, change_key(record->setting, record->target));
	}
	VEC_EACH(record, unclaimed) {
		const char *cause = change_key(record->setting, record->target);

		if (!record->side_effect || (!map_get(&staying, cause) &&
					     (map_get(&going, cause) || setting_has_left(&search, record->setting))))
			VEC_PUSH(stale, record);
	}
	*ret_is_doubtful = search.now.is_partial && stale.n > 0;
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

void prune_stale(struct run *run)
{
	bool is_doubtful;
	struct records records = stale_records(run, &is_doubtful);
	struct steps steps, reported = { 0 };

	if (is_doubtful && (run->request->prune || run->request->former.n > 0)) {
		outcome_warn(run->outcome, "settings that have left the profile were not restored, since it could not "
					   "be read which devices or files the others cover");
		run->outcome->incomplete = true;
	}
	if (is_doubtful)
		return;
	steps = restore_prepare(run, records);
	VEC_FOREACH(step, steps)
		run->stopped |= run->request->atomic && step->result == STEP_WITHHELD;
	if (run_writes(run) && !run->stopped && restore_has_work(steps))
		prune(run, steps);
	VEC_FOREACH(step, steps) {
		bool is_silent = step->result == STEP_VANISHED || step->result == STEP_LEFT ?
					 (record_is_void(step->record) && !step->message) || run->may->is_routine :
					 step->result == STEP_UNTOUCHED;

		run->stopped |= run->request->atomic && step->result == STEP_FAILED;
		if (!is_silent)
			VEC_PUSH(reported, *step);
	}
	restore_report(run, reported, "no longer in the profile");
}

struct strv engine_leftovers(struct host *host, const struct profile *profile, const struct request *request)
{
	struct run run = run_new(COMMAND_PLAN, host, request, &(struct outcome){ 0 });
	struct strv titles = { 0 };
	struct error error;

	run.profile = profile;
	if (run_begin(&run, &error) < 0)
		return strv_from(WORDS(str_fmt("an unknown number of values (%s)", error.message)));
	VEC_FOREACH(step, restore_prepare(&run, stale_records(&run, NEW(bool))))
		if (step->result != STEP_UNTOUCHED && step->result != STEP_LEFT && !step->record->side_effect &&
		    !record_is_void(step->record))
			strv_add_once(&titles,
				      str_fmt("%s%s",
					      resource_title(step->record->setting, &step->resource, step->start.state),
					      step->harm ? ", with --disruptive" : ""));
	return titles;
}
