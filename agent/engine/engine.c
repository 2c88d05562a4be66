#include "engine/engine.h"

#include "engine/run.h"
#include "host/fs.h"
#include "host/lock.h"
#include "settings/setting.h"
#include "util/clock.h"

static void inspect(struct run *run, const struct layout *layout)
{
	VEC_EACH(slot, layout->slots) {
		slot_inspect(run->host, slot);
		VEC_EACH(member, slot->members)
			if (member->now.verdict == VERDICT_DIFFERS && !slot->immovable)
				slot->immovable = apply_knows_immovable(run, slot);
	}
}

static void rebuild(struct run *run, enum phase phase)
{
	host_forget(run->host);
	run->phases[phase] = layout_build(run->host, run->profile, run->request->only, phase);
}

static bool awaits_something(const struct layout *layout)
{
	VEC_EACH(member, layout->members)
		if (member->now.reason == REASON_ABSENT && !member->claim->optional &&
		    !member->claim->entry->undecided &&
		    (member->claim->required || member->now.verdict == VERDICT_DIFFERS))
			return true;
	return false;
}

/* Returns whether it had to wait. The pauses grow, since each look takes memory for good. */
static bool wait_for_required(struct run *run, enum phase phase, uint64_t start_ms)
{
	uint64_t deadline = start_ms + run->request->wait_ms;
	bool waited = false;

	while (clock_ms_until(deadline) > 0 && awaits_something(&run->phases[phase]) && run_continues(run)) {
		uint64_t pause_ms = 50 + (clock_now_ms() - start_ms) / 20, left_ms = (uint64_t)clock_ms_until(deadline);

		clock_sleep_ms((unsigned)(pause_ms < left_ms ? pause_ms : left_ms));
		rebuild(run, phase);
		inspect(run, &run->phases[phase]);
		waited = true;
	}
	return waited;
}

static void plan_phase(struct run *run, enum phase phase)
{
	VEC_EACH(slot, run->phases[phase].slots) {
		if (slot_fixes(run->host, slot).n == 0)
			continue;
		run->outcome->changed = true;
		if (run->first_change > phase)
			run->first_change = phase;
	}
}

/* Targets that have appeared since the first look may bring a conflict with them. */
static void stop_on_conflict(struct run *run, enum phase phase)
{
	struct error error;

	if (layout_check(&run->phases[phase], &error) < 0)
		run_stop(run, str_fmt("%s: %s", origin_format(error.origin), error.message));
}

static void inspect_again(struct run *run)
{
	host_forget(run->host);
	for (enum phase phase = 0; phase < PHASE_CHECKS; phase++)
		inspect(run, &run->phases[phase]);
}

static void undo_after_failure(struct run *run)
{
	/* Or a refresh would apply the part of it that works. */
	if (run->began_enforcing || run->profile->is_configured)
		fs_remove(run->host, ENFORCING_PATH);
	undo_own_writes(run);
	inspect_again(run);
	for (enum phase phase = 0; phase < PHASE_CHECKS; phase++) {
		VEC_EACH(slot, run->phases[phase].slots) {
			slot->waiting |= slot->attempts > 0;
			VEC_EACH(member, slot->members)
				member->was_off = slot->resource.kind->irreversible && member->was_off;
		}
	}
}

static void reload_if_awaited(struct run *run)
{
	bool awaited = run->needs_reload;

	VEC_EACH(member, run->phases[PHASE_MAIN].members)
		awaited |= member->now.needs_reload && member->claim->enforce;
	if (!awaited || !run_reload(run))
		return;
	inspect(run, &run->phases[PHASE_MAIN]);
	undo_note_reload(run);
}

static void apply_phases(struct run *run)
{
	uint64_t start_ms = clock_now_ms();
	bool stale = false, failed = false;

	for (enum phase phase = 0; phase < PHASE_CHECKS; phase++) {
		if (stale || run->outcome->changed)
			rebuild(run, phase);
		inspect(run, &run->phases[phase]);
		stale |= wait_for_required(run, phase, start_ms);
		stop_on_conflict(run, phase);
		apply_phase(run, &run->phases[phase]);
		if (run->request->atomic && layout_has_failure(run, &run->phases[phase]))
			failed = run->stopped = true;
	}
	if (failed || (run->request->atomic && run->stopped))
		undo_after_failure(run);
	else
		reload_if_awaited(run);
}

/* Returns whether there is anything to do. Under the lock, so that no refresh slips in after a revert. */
static bool begin_enforcing(struct run *run)
{
	struct host *host = run->host;
	bool enforcing = fs_exists(host, ENFORCING_PATH);
	int r = enforcing || run->request->refresh || host->files_only ? 0 : fs_replace(host, ENFORCING_PATH, "", 0644);

	if (r < 0 || host->fault)
		outcome_warn(
			run->outcome, "hardware that appears later may not be tuned: %s",
			str_or(host_take_fault(host), str_fmt("cannot write " ENFORCING_PATH ": %s", errno_text(r))));
	run->began_enforcing = !enforcing;
	return enforcing || !run->request->refresh;
}

static const struct profile *without_costly(const struct profile *profile)
{
	struct profile *cheap = NEW_FROM(struct profile, .name = profile->name);

	VEC_EACH(entry, profile->entries)
		if (!setting_of(entry->key)->costly)
			VEC_PUSH(cheap->entries, entry);
	return cheap;
}

int engine_run(struct host *host, const struct profile *profile, const struct request *request, struct outcome *outcome,
	       struct error *error)
{
	CLEANUP(run_end) struct run run = { host,
					    request->refresh ? without_costly(profile) : profile,
					    request,
					    outcome,
					    .first_change = N_PHASES,
					    .lock = -1 };

	if ((request->prune ? engine_check_sections(request->only, error) :
			      validate_selection(profile, request->only, error)) < 0 ||
	    ((request->only.n || host->files_only) && engine_validate(profile, error) < 0) ||
	    validate_on_host(host, run.profile, request->only, run.phases, error) < 0 ||
	    (request->command != COMMAND_VERIFY && run_begin(&run, error) < 0))
		return -1;
	if (request->command == COMMAND_APPLY && !begin_enforcing(&run))
		return 0;
	if (request->command != COMMAND_VERIFY)
		prune_stale(&run);
	if (request->command == COMMAND_APPLY)
		apply_phases(&run);
	for (enum phase phase = 0; phase < PHASE_CHECKS && request->command != COMMAND_APPLY; phase++) {
		inspect(&run, &run.phases[phase]);
		if (request->command == COMMAND_PLAN)
			plan_phase(&run, phase);
	}
	/* They write nothing, so they are no part of a refresh, or of putting files in place. */
	if (request->command != COMMAND_APPLY || !(request->refresh || host->files_only))
		run.phases[PHASE_CHECKS] = layout_build(host, profile, request->only, PHASE_CHECKS);
	inspect(&run, &run.phases[PHASE_CHECKS]);
	collect_items(&run);
	return 0;
}
