/*
 * A phase is written in rounds: save the journal, write in order of rank, read everything back, and save the journal
 * again. One round is usually enough; another follows only if a write has disturbed something else that the profile
 * declares.
 */
#include <errno.h>

#include "engine/run.h"

#define MAX_ROUNDS 3

/* One slot's write. */
struct job {
	struct slot *slot;
	struct strv fixes;
	struct side_effects effects;
	struct watch_list watched;     /* its side effects */
	const struct member *offender; /* the claim that the write is made for */
	struct record *record;
	int rank;
	size_t order;
};

struct round {
	VEC(struct job) jobs;
	struct changes changes; /* one for each job */
};

static const char *words_for(const struct slot *slot, const char *state)
{
	value_show_fn *show = slot->members.at[0]->claim->show;

	if (slot->resource.kind->removable)
		return resource_presence(slot->resource.kind, state);
	return state && show ? show(state) : state;
}

static void find_side_effects(struct host *host, struct job *job)
{
	const struct resource *resource = &job->slot->resource;

	if (resource->kind->disturbs)
		resource->kind->disturbs(host, resource, job->fixes.at[0], &job->effects);
	for (size_t i = 0; i < job->effects.n; i++) {
		struct side_effect effect = job->effects.at[i];

		if (effect.try_first && effect.resource.kind->disturbs)
			effect.resource.kind->disturbs(host, &effect.resource, effect.try_first, &job->effects);
	}
}

/*
 * Records the originals of the job's resource and of its side effects. Returns why the write could not be undone later,
 * or NULL.
 */
static const char *record_job(struct run *run, struct job *job)
{
	const struct slot *slot = job->slot;
	const struct claim *claim = slot_offender(slot)->claim;

	if (slot->resource.kind->lifetime == LIFETIME_NO_UNDO)
		return NULL;
	find_side_effects(run->host, job);
	if (run->host->fault)
		return host_take_fault(run->host);
	VEC_FOREACH(effect, job->effects) {
		const char *problem = run_watch(run, effect, claim->entry->setting, claim->target, &job->watched);

		if (problem)
			return problem;
	}
	job->record =
		run_record(run, &slot->resource,
			   &(struct record){ .setting = claim->entry->setting,
					     .target = claim->target,
					     .before = { slot->original.state, words_for(slot, slot->original.state) },
					     .intended = job->fixes.at[0],
					     .secret = slot->original.secret });
	return host_take_fault(run->host);
}

static int compare_jobs(const void *a, const void *b)
{
	const struct job *left = a, *right = b;

	return left->rank != right->rank ? COMPARE(left->rank, right->rank) : COMPARE(left->order, right->order);
}

static struct round prepare_round(struct run *run, const struct layout *layout)
{
	struct round round = { 0 };

	VEC_EACH(slot, layout->slots) {
		struct job job = { slot, slot->fixes, .offender = slot_offender(slot), .order = round.jobs.n };
		const char *problem;

		if (job.fixes.n == 0)
			continue;
		job.rank = resource_rank(run->host, &slot->resource, job.fixes.at[0]);
		problem = record_job(run, &job);
		if (problem) {
			slot->obstacle = str_fmt("not written, since it could not be undone: %s", problem);
			run_finish_watching(run, job.watched);
		} else {
			VEC_PUSH(round.jobs, job);
		}
	}
	VEC_SORT(round.jobs, compare_jobs);
	VEC_FOREACH(job, round.jobs)
		VEC_PUSH(round.changes, { job->slot->resource, job->fixes.at[0] });
	return round;
}

/*
 * Makes the writes that the side effects ask to be tried first. A failure does not matter, since the resource itself is
 * written next. Returns whether any was tried.
 */
static bool try_gentler_writes(struct run *run, const struct job *job)
{
	bool tried = false;

	VEC_FOREACH(effect, job->effects) {
		struct write_result ignored = { 0 };

		if (!effect->try_first || streq(resource_read(run->host, &effect->resource).state, effect->try_first))
			continue;
		effect->resource.kind->write(run->host, &effect->resource, effect->try_first, &ignored);
		tried = true;
	}
	return tried;
}

static const char *explain_shortfall(const struct slot *slot, const char *wanted)
{
	const struct resource *resource = &slot->resource;
	const char *state = slot->reading.state, *why = NULL;

	if (values_equal(state, wanted)) /* the value was taken, but something else overrides it */
		return str_or(slot_offender(slot)->now.message, "it was written, but is not in effect");
	if (resource->kind->shortfall)
		why = resource->kind->shortfall(resource, wanted, state);
	return why ? why : str_fmt("wrote '%s', but it did not hold: it reads back as '%s'", wanted, str_or(state, ""));
}

/* An earlier write can change which value this resource needs. The next round then writes the new value. */
static bool has_new_fix(const struct slot *slot, struct strv tried)
{
	struct strv fixes = slot_offender(slot)->now.fixes;

	return fixes.n > 0 && !strv_contains(tried, fixes.at[0]);
}

static void write_slot(struct run *run, struct slot *slot, struct strv fixes)
{
	VEC_EACH(state, fixes) {
		struct write_result result = { 0 };
		int r = slot->resource.kind->write(run->host, &slot->resource, state, &result);

		host_take_fault(run->host); /* only the read-back decides whether the write worked */
		slot->write_error = r;
		if (result.immovable) {
			immovable_remember(run, slot);
			return;
		}
		run->outcome->changed |= r >= 0 && slot->resource.kind->lifetime == LIFETIME_NO_UNDO;
		slot_inspect(run->host, slot);
		if (r >= 0 && !slot_offender(slot)) {
			slot->obstacle = NULL;
			slot->note = result.message;
			return;
		}
		if (r >= 0 && has_new_fix(slot, fixes))
			return;
		slot->obstacle = str_also(slot->obstacle, r < 0 ? result.message : explain_shortfall(slot, state));
	}
}

static void write_unless_held(struct host *host, const struct resource *resource, const char *state)
{
	struct finding reading = resource_read(host, resource);
	struct write_result ignored = { 0 };

	if (reading.verdict == VERDICT_HOLDS && !streq(reading.state, state))
		resource->kind->write(host, resource, state, &ignored);
	host_take_fault(host); /* if this fails, the journal still has the original */
}

/*
 * Undoes a write that was clamped or only partly accepted. Such a write leaves a value that nobody asked for, and may
 * have disturbed the resource's neighbours.
 */
static void take_back_stray_value(struct run *run, const struct job *job, struct strv fixes, const char *before)
{
	struct slot *slot = job->slot;
	const char *now = slot->reading.state;

	if (!job->record || !now || (streq(now, before) && slot->write_error < 0) || strv_contains(fixes, now) ||
	    resource_is_costly(&slot->resource))
		return;
	write_unless_held(run->host, &slot->resource, before);
	VEC_FOREACH(watched, job->watched)
		write_unless_held(run->host, &watched->resource, watched->record->before.state);
	slot_inspect(run->host, slot);
}

static void do_job(struct run *run, const struct round *round, size_t index)
{
	const struct job *job = &round->jobs.at[index];
	struct slot *slot = job->slot;
	const char *before;
	struct strv fixes;

	if (index > 0 && slot->resource.kind->coupled)
		slot_inspect(run->host, slot);
	/* The guards are asked again, since the host may have changed while the earlier writes were made. */
	fixes = slot_guard(run->host, slot, slot_fixes(run->host, slot), changes_from(round->changes, index));
	if (slot->obstacle || slot->is_withheld)
		return;
	if (fixes.n > 0 && try_gentler_writes(run, job))
		slot_inspect(run->host, slot);
	slot->attempts++;
	if (!slot_offender(slot))
		return;

	before = slot->reading.state;
	write_slot(run, slot, fixes);
	if (slot->obstacle)
		take_back_stray_value(run, job, fixes, before);
}

/* A file of hosttune's own holds many lines, so the change shows the wanted value and not the file's state. */
static void note_change(struct run *run, const struct job *job)
{
	const struct claim *claim = job->offender->claim;
	const struct slot *slot = job->slot;
	const char *after = slot->resource.kind->removable ? claim->want : words_for(slot, slot->reading.state);

	/* A commit may repair files even though the resource's state stays the same. */
	bool is_drafted = slot->resource.kind->commit && slot->attempts > 0 && !slot->obstacle;

	if (is_drafted || (slot->reading.verdict == VERDICT_HOLDS && !streq(slot->reading.state, slot->original.state)))
		run_note_change(run, &slot->resource,
				(struct alteration){ claim->entry->setting, claim->target, job->offender->found_before,
						     after, slot->reading.secret });
}

static void finish_round(struct run *run, const struct layout *layout, const struct round *round)
{
	VEC_EACH(slot, layout->slots)
		slot_inspect(run->host, slot);
	VEC_FOREACH(job, round->jobs)
		run_finish_watching(run, job->watched);
	VEC_FOREACH(job, round->jobs) {
		note_change(run, job);
		if (!job->record)
			continue;
		record_finish(job->record, job->slot->reading, words_for(job->slot, job->slot->reading.state));
		run->outcome->changed |= !record_is_void(job->record);
		if (record_is_void(job->record) && !job->record->disturbed)
			job->record->kind = NULL;
	}
}

static bool must_stop(struct run *run, const struct slot *slot)
{
	return !run_continues(run) ||
	       (run->request->atomic && slot->obstacle && !slot->members.at[0]->claim->warn_only);
}

/*
 * Whether a refused write may succeed after the later ones. The kernel checks some values against their neighbours, as
 * it checks the range of local ports against the first unprivileged port.
 */
static bool may_pass_later(const struct round *round, size_t index)
{
	const struct slot *slot = round->jobs.at[index].slot;

	for (size_t i = index + 1; i < round->jobs.n && slot->write_error == -EINVAL; i++)
		if (resources_are_neighbours(&slot->resource, &round->jobs.at[i].slot->resource))
			return true;
	return false;
}

static void do_jobs(struct run *run, const struct round *round)
{
	VEC(size_t) again = { 0 };

	for (size_t i = 0; i < round->jobs.n; i++) {
		do_job(run, round, i);
		if (may_pass_later(round, i) && !run->request->atomic)
			VEC_PUSH(again, i);
		if (must_stop(run, round->jobs.at[i].slot))
			return;
	}
	VEC_EACH(index, again) {
		round->jobs.at[index].slot->obstacle = NULL;
		do_job(run, round, index);
	}
}

void write_phase(struct run *run, struct layout *layout)
{
	for (unsigned rounds = 0; layout_plan(run->host, layout) && run_continues(run); rounds++) {
		struct round round;

		if (run->request->atomic && layout_has_failure(run, layout))
			return;
		if (rounds == MAX_ROUNDS) {
			VEC_EACH(slot, layout->slots)
				if (slot->waiting)
					slot->obstacle = "it was written, but another write keeps changing it back";
			return;
		}
		round = prepare_round(run, layout);
		if (!run_save(run))
			return;
		do_jobs(run, &round);
		finish_round(run, layout, &round);
		run_save(run);
	}
}
