#include "enforce/record_run.h"
#include "enforce/boot_try.h"
#include "host/system/caller.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "state/generation.h"
#include "state/holding_file.h"
#include "state/learnt.h"
#include "util/clock.h"

/* A failure to write /var is only a warning, since tuning works without it. */
static void warn_if(struct standing *standing, const char *problem)
{
	if (problem)
		outcome_warn(standing->outcome, "%s; until that works, generations and history last only for this boot",
			     problem);
}

static struct generation keep(struct standing *standing, const struct profile *profile)
{
	const char *problem = NULL;
	struct generation generation = generation_keep(standing->host, profile, &problem);

	warn_if(standing, problem);
	standing->outcome->incomplete |= generation.number == 0;
	return generation;
}

unsigned record_generation(struct standing *standing, const struct profile *profile)
{
	return keep(standing, profile).number;
}

/*
 * Remembers the former generations if this run could not restore all their values, such as the governor of a CPU that
 * is offline. The next apply then tries again.
 */
static void record_unrestored(struct standing *standing, const struct profile *profile, const struct request *request)
{
	struct holding *holding = &standing->holding;
	struct request without_prune = { .former = request->former };
	struct map seen = { 0 };

	holding->unrestored = (struct generation_numbers){ 0 };
	if (purpose_rights[request->purpose].upgrades)
		holding->inherited = (struct generation_numbers){ 0 };
	if (request->former.n == 0 || engine_leftovers(standing->host, profile, &without_prune).n == 0)
		return;
	VEC_EACH(former, request->former)
		if (former->generation && map_add(&seen, former->name))
			VEC_PUSH(holding->unrestored, former->generation);
}

/*
 * Forgets what the settings that have left the profile were waiting for. If restoring one is pending too, this run's
 * items report that.
 */
static void forget_pending(struct holding *holding, const struct profile *former, const struct profile *profile)
{
	struct remarks before = holding->pending;

	holding->pending = (struct remarks){ 0 };
	VEC_FOREACH(remark, before)
		if (!former || !profile_find(former, remark->setting) || profile_find(profile, remark->setting))
			VEC_PUSH(holding->pending, *remark);
}

void record_in_force(struct standing *standing, const struct profile *profile, const struct request *request)
{
	const struct profile *current = standing_generation(standing, standing->holding.generation, NULL);
	struct generation generation = keep(standing, current && standing_holds(standing, profile) ? current : profile);
	struct holding *holding = &standing->holding;

	if (generation.number != holding->generation) {
		if (holding->generation)
			VEC_PUSH(holding->earlier, holding->generation);
		holding->put_back.n = 0;
		forget_pending(holding, current, profile);
	}
	holding->generation = standing->outcome->circumstances.generation = generation.number;
	holding->digest = generation.digest;
	holding->unnumbered = generation.number ? NULL : profile_meaning(profile);
	holding->mode = profile->refresh;
	holding->staged = 0;
	if (profile->is_configured)
		holding->rolled_back_from = holding->declined = NULL;
	holding_resume(holding);
	record_unrestored(standing, profile, request);
}

void record_success(struct standing *standing)
{
	if (outcome_exit_code(standing->outcome) == EXIT_OK && systemd_is_running(standing->host))
		FOREACH_WORD(unit, WORDS(BOOT_UNIT, "hosttune-refresh.service"))
			systemd_reset_failed(standing->host, unit);
}

/*
 * Counts one target for each setting. If the same target keeps being corrected, something else is setting it; a target
 * that has just appeared is corrected only once.
 */
void record_put_back(struct standing *standing)
{
	const struct outcome *outcome = standing->outcome;
	struct holding *holding = &standing->holding;
	struct map changed = { 0 }, counted = { 0 };

	VEC_FOREACH(change, outcome->changes)
		map_add(&changed, change_key(change->setting, change->target));
	VEC_FOREACH(remark, holding->put_back) {
		if (map_get(&changed, change_key(remark->setting, remark->text))) {
			remark->count++;
			map_add(&counted, remark->setting);
		}
	}
	VEC_FOREACH(change, outcome->changes) {
		struct remark *known = NULL;

		if (!map_add(&counted, change->setting))
			continue;
		VEC_FOREACH(remark, holding->put_back)
			if (streq(remark->setting, change->setting))
				known = remark;
		if (!known)
			VEC_PUSH(holding->put_back, { change->setting, change->target, 1 });
		else if (known->count == 1)
			known->text = change->target;
	}
}

static void save_for_boot(struct standing *standing)
{
	const char *problem = holding_save_for_boot(standing->host, &standing->holding);

	if (problem) {
		outcome_warn(standing->outcome, "%s; so the next refresh may undo this command", problem);
		standing->outcome->incomplete = true;
	}
}

/* Updates the list of pending settings, but only for the settings that this run judged. */
static void update_pending(struct holding *holding, const struct outcome *outcome)
{
	struct map judged = { 0 }, seen = { 0 };
	struct remarks pending = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (item->reason != REASON_AT_BOOT)
			map_add(&judged, item->setting);
	/* Cancelling a try ends the wait of every boot setting, and a reload ends every wait for a reload. */
	VEC_FOREACH(remark, holding->pending)
		if (!map_get(&judged, remark->setting) &&
		    !(map_get(&judged, BOOT_TRY) && str_after(remark->setting, "boot.")) &&
		    !(outcome->reloaded && streq(remark->text, "reload")))
			VEC_PUSH(pending, *remark);
	VEC_FOREACH(item, outcome->items) {
		if (item->status != STATUS_PENDING)
			continue;
		FOREACH_WORD(action, WORDS(item->action, item->reload_first ? "reload" : NULL))
			if (map_add(&seen, change_key(item->setting, action)))
				VEC_PUSH(pending, { item->setting, action });
	}
	holding->pending = pending;
}

/*
 * Remembers the writes that another boot would not make good. Besides failed writes, that includes flow control, which
 * can change back by itself when the link negotiates.
 */
static void learn_vain_writes(struct host *host, const struct outcome *outcome)
{
	VEC_FOREACH(item, outcome->items) {
		bool is_doubtful = item->status == STATUS_CHANGED && strstr(item->setting, ".pause.");

		if (outcome->command != COMMAND_REVERT && (item->status == STATUS_FAILED || is_doubtful) &&
		    !item->secret &&
		    str_matches(item->setting, WORDS("devices.*.mtu", "devices.*.*.*", "sysfs.*", "sysctl.*")))
			learnt_learn(host, LEARNT_IN_VAIN, item_key(item), "");
	}
}

/* Only the newest generations are kept, so the list for rollback is cut down to those that still exist. */
static const char *settle_generations(struct host *host, struct holding *holding)
{
	const char *problem = generations_settle(host, holding->generation, holding_previous(holding));
	struct generations kept = holding->earlier.n ? generations_list(host) : (struct generations){ 0 };
	struct generation_numbers earlier = { 0 };

	/* If /var is faulty, generations may exist that could not be listed, so the list is left as it is. */
	if (host_take_fault(host) || problem)
		return problem;
	for (size_t i = holding->earlier.n - MIN(holding->earlier.n, GENERATIONS_KEPT); i < holding->earlier.n; i++)
		VEC_FOREACH(generation, kept)
			if (generation->number == holding->earlier.at[i])
				VEC_PUSH(earlier, generation->number);
	holding->earlier = earlier;
	return NULL;
}

static void give_notice(struct standing *standing)
{
	enum pause paused = standing->holding.pause;
	struct circumstances *circumstances = &standing->outcome->circumstances;

	if ((!paused && !standing->was_paused) || !standing_is_enabled(standing))
		return;
	circumstances->is_paused = paused;
	if (paused == standing->was_paused)
		return;
	circumstances->notice = paused ? str_fmt(PAUSED, pause_in_words(paused)) : "drift is being corrected again";
}

static const char *add_to_history(struct standing *standing, enum purpose purpose)
{
	const struct outcome *outcome = standing->outcome;
	struct history_run run = {
		.time = clock_date(),
		.boot = standing->holding.boot_id,
		.command = purpose == PURPOSE_REFRESH ? "refresh" : command_name(outcome->command),
		.by = outcome->circumstances.by,
		.profile = outcome->profile,
		.generation = standing->holding.generation,
		.exit_code = outcome_exit_code(outcome),
		.changes = outcome->changes,
	};

	return history_append(standing->host, &run, purpose == PURPOSE_REFRESH,
			      purpose_rights[purpose].role == RUN_EARLY);
}

void record_run(struct standing *standing, enum purpose purpose)
{
	struct holding *holding = &standing->holding;
	struct outcome *outcome = standing->outcome;
	struct host *host = standing->host;
	bool is_history = outcome->changes.n > 0 || holding->generation != standing->was_in_force;
	const char *problem;

	if (!host_has(host, HAS_BOOTED))
		return;
	if (is_history || outcome->changed)
		outcome->circumstances.by = caller_name(purpose != PURPOSE_COMMAND);
	if (purpose == PURPOSE_NICS)
		learn_vain_writes(host, outcome);
	/* /var may not be writable yet, and the boot's main run will save the rest. */
	if (purpose_rights[purpose].role == RUN_EARLY) {
		if (is_history)
			add_to_history(standing, purpose);
		return;
	}

	learn_vain_writes(host, outcome);
	update_pending(holding, outcome);
	give_notice(standing);
	/* The next boot must never be pointed at a generation that is not on disk. */
	problem = settle_generations(host, holding);
	warn_if(standing, problem ? problem : holding_save_on_disk(host, holding));
	save_for_boot(standing);
	warn_if(standing, is_history ? add_to_history(standing, purpose) : history_flush(host));
}
