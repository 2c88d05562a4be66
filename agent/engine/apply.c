/* apply: writes what differs, phase by phase. */
#include "engine/run.h"
#include "util/clock.h"

static void rebuild(struct run *run, enum phase phase)
{
	struct layout earlier = run->phases[phase];

	host_forget(run->host);
	run->phases[phase] = layout_build(run->host, run->profile, run->selection, phase);
	layout_inherit(&run->phases[phase], &earlier);
}

/*
 * An earlier run has already waited for the spared settings. They are awaited again only if this run has written a
 * module, which may bring their targets.
 */
static bool has_had_its_wait(const struct run *run, const struct member *member)
{
	VEC_EACH(slot, run->phases[PHASE_MODULES].slots)
		if (slot->attempts > 0)
			return false;
	return strv_contains(run->request->spared, member->claim->entry->setting);
}

/* Counts the required targets of the phase that are missing, and still to be waited for. */
static size_t count_awaited(const struct run *run, enum phase phase)
{
	size_t count = 0;

	VEC_EACH(member, run->phases[phase].members)
		count += member_is_awaited(member) && !has_had_its_wait(run, member);
	return count;
}

/*
 * Sleeps, or returns false once --wait has run out. The pauses grow, since each look at the host takes memory that is
 * never freed.
 */
static bool pause_for_required(struct run *run, uint64_t start_ms)
{
	uint64_t left_ms = (uint64_t)clock_ms_until(start_ms + run->request->wait_ms);

	if (left_ms == 0 || !run_continues(run))
		return false;
	clock_sleep_ms((unsigned)MIN(left_ms, 50 + (clock_now_ms() - start_ms) / 20));
	return true;
}

/* Returns whether something that was awaited has appeared. */
static bool wait_for_any(struct run *run, uint64_t start_ms)
{
	/*
	 * A write can create files, as a governor does its tunables, so after a write the first look is made at once.
	 */
	for (bool at_once = run->outcome->changed;; at_once = false) {
		size_t awaited = 0, still_awaited = 0;

		for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++)
			awaited += count_awaited(run, phase);
		if (awaited == 0 || !(at_once ? run_continues(run) : pause_for_required(run, start_ms)))
			return false;

		for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
			if (count_awaited(run, phase) > 0) {
				rebuild(run, phase);
				run_inspect(run, phase);
			}
			still_awaited += count_awaited(run, phase);
		}
		if (still_awaited < awaited)
			return true;
	}
}

/* Waits for all that the phase requires, since --atomic cannot go ahead with a part. Returns whether it had to wait. */
static bool wait_for_phase(struct run *run, enum phase phase, uint64_t start_ms)
{
	bool waited = false;

	while (count_awaited(run, phase) > 0 && pause_for_required(run, start_ms)) {
		rebuild(run, phase);
		run_inspect(run, phase);
		waited = true;
	}
	return waited;
}

/* Targets that have appeared since the first look may bring a conflict with them. */
static void stop_on_conflict(struct run *run, enum phase phase)
{
	struct error error;

	if (layout_check(run->host, &run->phases[phase], &error) < 0)
		run_stop(run, str_fmt("%s: %s", origin_format(error.origin), error.message));
}

static void inspect_again(struct run *run)
{
	host_forget(run->host);
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++)
		run_inspect(run, phase);
}

static void undo_after_failure(struct run *run)
{
	run->outcome->undone = true;
	undo_own_writes(run);
	inspect_again(run);
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		VEC_EACH(slot, run->phases[phase].slots) {
			slot->waiting |= slot->attempts > 0;
			VEC_EACH(member, slot->members)
				member->was_off = slot->resource.kind->lifetime == LIFETIME_NO_UNDO && member->was_off;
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
	run_inspect(run, PHASE_MAIN);
	undo_note_reload(run);
	run->needs_reload = false;
}

/* Makes one pass through the phases. If stale is set, the layouts may no longer describe the host, and are rebuilt. */
static void apply_what_is_there(struct run *run, bool stale, uint64_t start_ms)
{
	bool atomic = run->request->atomic;

	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		if (stale || run->outcome->changed)
			rebuild(run, phase);
		run_inspect(run, phase);
		if (atomic)
			stale |= wait_for_phase(run, phase, start_ms);
		stop_on_conflict(run, phase);
		write_phase(run, &run->phases[phase]);
		if (atomic && layout_has_failure(run, &run->phases[phase]))
			run->stopped = true;
	}
	if (run_commit(run, run_continues(run)) && atomic)
		run->stopped = true;
	if (atomic && run->stopped)
		undo_after_failure(run);
	else
		reload_if_awaited(run);
}

static void apply_phases(struct run *run)
{
	uint64_t start_ms = clock_now_ms();

	apply_what_is_there(run, false, start_ms);
	while (!run->request->atomic && wait_for_any(run, start_ms))
		apply_what_is_there(run, true, start_ms);
}

/* --atomic writes nothing, not even in an earlier phase, if it is known that a write will be withheld. */
static void stop_if_any_is_withheld(struct run *run)
{
	run_inspect(run, PHASE_MAIN);
	layout_find_withheld(run->host, &run->phases[PHASE_MAIN]);
	VEC_EACH(slot, run->phases[PHASE_MAIN].slots)
		run->stopped |= slot->is_withheld && !slot->members.at[0]->claim->warn_only;
}

/*
 * Whether the run can do without the journal: no resource needs a write, and the profile still claims every recorded
 * resource of LIFETIME_CLAIM. The journal is only skimmed, so damage in its middle goes unnoticed.
 */
static bool has_nothing_to_do(struct run *run)
{
	struct map claimed = { 0 };
	struct strv recorded;

	if (run->request->reload || run->request->wait_ms || !journal_peek(run->host, LIFETIME_CLAIM, &recorded))
		return false;
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++) {
		run_inspect(run, phase);
		VEC_EACH(slot, run->phases[phase].slots) {
			const struct resource *resource = &slot->resource;

			if (slot_offender(slot) && !slot->immovable)
				return false;
			if (resource->kind->lifetime == LIFETIME_CLAIM)
				map_add(&claimed,
					journal_key(resource->kind, resource_lasting_name(run->host, resource)));
		}
	}
	VEC_EACH(key, recorded)
		if (!map_get(&claimed, key))
			return false;
	return true;
}

int engine_apply(struct host *host, const struct profile *profile, const struct request *request,
		 struct outcome *outcome, struct error *error)
{
	struct run run = run_new(COMMAND_APPLY, host, request, outcome);

	if (run_lay_out(&run, profile, error) < 0)
		return -1;

	/*
	 * Loading the journal costs more than reading the host, so a frequent run loads it only if there is work to do.
	 */
	if (!run.may->is_frequent || !has_nothing_to_do(&run)) {
		if (run_begin(&run, error) < 0)
			return -1;
		if (request->atomic)
			stop_if_any_is_withheld(&run);
		if (run.may->restores)
			prune_stale(&run);
		apply_phases(&run);
	}
	if (run.may->checks && host_has(host, HAS_KERNEL_STATE))
		run_checks(&run);
	collect_items(&run);
	return 0;
}
