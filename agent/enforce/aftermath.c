/* What is remembered of a command that wrote. */
#include "enforce/standing.h"
#include "host/system/caller.h"
#include "resources/kinds.h"
#include "state/generation.h"
#include "util/clock.h"

/* Tuning goes on without /var. */
static void warn_if(struct standing *standing, const char *problem)
{
	if (problem)
		outcome_warn(standing->outcome, "%s; until that works, generations and history last only for this boot",
			     problem);
}

void standing_put_in_force(struct standing *standing, const struct profile *profile)
{
	struct holding *holding = &standing->holding;
	const char *problem = NULL;
	unsigned number;

	if (!host_has(standing->host, HAS_BOOTED))
		return;
	number = generation_keep(standing->host, profile, &problem);
	warn_if(standing, problem);
	if (number != holding->generation) {
		holding->previous = holding->generation ? holding->generation : holding->previous;
		holding->put_back.n = 0;
		holding->staged.n = 0;
	}
	holding->generation = number;
	holding->digest = number ? profile_digest(profile) : NULL;
	holding->mode = profile->refresh;
	holding->rolled_back_from = NULL;
	standing->outcome->circumstances.generation = number;
	standing->outcome->incomplete |= number == 0;
}

int standing_save_or_fail(struct standing *standing, struct error *error)
{
	const char *problem =
		host_has(standing->host, HAS_BOOTED) ? holding_save_for_boot(standing->host, &standing->holding) : NULL;

	return problem ? error_set(error, EXIT_TROUBLE, "%s; nothing was changed", problem) : 0;
}

void standing_go_back(struct standing *standing, const struct holding *before)
{
	const char *saved = standing->holding.saved_for_boot;
	struct error ignored;

	standing->holding = *before;
	standing->holding.saved_for_boot = saved;
	standing_save_or_fail(standing, &ignored);
}

static void save_for_boot(struct standing *standing)
{
	const char *problem = holding_save_for_boot(standing->host, &standing->holding);

	if (problem) {
		outcome_warn(standing->outcome, "%s; so refreshes go on as before this command", problem);
		standing->outcome->incomplete = true;
	}
}

/* A run knows better than the last only about the settings that it judged. */
static void update_pending(struct holding *holding, const struct outcome *outcome)
{
	struct map judged = { 0 }, seen = { 0 };
	struct remarks pending = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (item->reason != REASON_AT_BOOT)
			map_add(&judged, item->setting);
	VEC_FOREACH(remark, holding->pending)
		if (!map_get(&judged, remark->setting) && !(outcome->reloaded && streq(remark->text, "reload")))
			VEC_PUSH(pending, *remark);
	VEC_FOREACH(item, outcome->items) {
		if (item->status != STATUS_PENDING)
			continue;
		FOREACH_WORD(action, WORDS(item->action, item->reload_first ? "reload" : NULL))
			if (map_add(&seen, str_fmt("%s\n%s", item->setting, action)))
				VEC_PUSH(pending, { item->setting, action });
	}
	holding->pending = pending;
}

/* So that verify can tell of a file that has left the profile without searching /etc. */
static void update_on_disk(struct standing *standing)
{
	struct leftovers leftovers = resources_on_disk(standing->host);
	const struct profile *held;

	if (host_take_fault(standing->host))
		return;
	held = leftovers.n ? standing_held(standing) : NULL;
	standing->holding.on_disk = (struct remarks){ 0 };
	VEC_FOREACH(leftover, leftovers) {
		const struct configured *files = standing_files(standing);
		bool is_wanted = (held && profile_find(held, leftover->setting)) ||
				 profile_find(&files->profile, leftover->setting);

		VEC_PUSH(standing->holding.on_disk, { leftover->setting, leftover->resource.id, is_wanted });
	}
}

static void give_notice(struct standing *standing)
{
	const char *paused = standing->holding.paused;
	struct circumstances *circumstances = &standing->outcome->circumstances;

	if ((!paused && !standing->was_paused) || !standing_is_enabled(standing))
		return;
	circumstances->is_paused = paused;
	if (streq(paused, standing->was_paused))
		return;
	circumstances->notice = paused ? str_fmt(PAUSED, paused) : "refreshes hold this host again";
	if (paused && (!standing->was_paused || standing->outcome->command == COMMAND_ENABLE))
		outcome_warn(standing->outcome, "%s", circumstances->notice);
}

static const char *add_to_history(struct standing *standing, const struct request *request)
{
	const struct outcome *outcome = standing->outcome;
	struct history_run run = {
		.time = clock_date(),
		.boot = standing->holding.boot_id,
		.command = request->purpose == PURPOSE_REFRESH ? "refresh" : command_name(outcome->command),
		.by = outcome->circumstances.by,
		.profile = outcome->profile,
		.generation = standing->holding.generation,
		.exit_code = outcome_exit_code(outcome),
		.changes = outcome->changes,
	};

	return history_append(standing->host, &run, request->purpose == PURPOSE_REFRESH,
			      request->purpose == PURPOSE_EARLY);
}

void standing_close(struct standing *standing, const struct request *request)
{
	struct holding *holding = &standing->holding;
	struct outcome *outcome = standing->outcome;
	struct host *host = standing->host;
	bool is_history = outcome->changes.n > 0 || holding->generation != standing->was_in_force;
	const char *problem;

	if (!host_has(host, HAS_BOOTED))
		return;
	if (is_history || request->purpose != PURPOSE_COMMAND)
		outcome->circumstances.by = caller_name(request->purpose != PURPOSE_COMMAND);
	/* /var may not be writable yet, and the main pass follows. */
	if (request->purpose == PURPOSE_EARLY) {
		if (is_history)
			add_to_history(standing, request);
		return;
	}

	standing_leave_to_boot(standing, request);
	update_pending(holding, outcome);
	update_on_disk(standing);
	give_notice(standing);
	/* The next boot must never be pointed at a generation that is not on disk. */
	problem = generations_settle(host, holding->generation, holding->previous);
	warn_if(standing, problem ? problem : holding_save_on_disk(host, holding));
	save_for_boot(standing);
	warn_if(standing, is_history ? add_to_history(standing, request) : history_flush(host));
}
