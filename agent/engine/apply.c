/*
 * A phase is written in rounds: journal, write in order of rank, read everything back, journal again. One round
 * is the rule; another follows only if a write has disturbed something else that the profile declares.
 */
#include "engine/run.h"

#define MAX_ROUNDS 3

/* One slot's write. */
struct job {
	struct slot *slot;
	struct strv fixes;
	struct side_effects effects;
	struct record *record;
	int rank;
	size_t order;
};

struct round {
	VEC(struct job) jobs;
	struct watch_list side_effects;
};

/* With its id too, since after a driver reload the same name may be another kind of vector. */
static const char *immovable_key(struct run *run, const struct resource *resource)
{
	return str_fmt("%s, %s", resource_lasting_name(run->host, resource), resource->id);
}

bool apply_knows_immovable(struct run *run, const struct slot *slot)
{
	struct error error;
	bool known;

	if (!slot->resource.kind->lasting_name)
		return false;
	if (!run->journal_loaded && journal_load(run->host, &run->journal, &error) < 0)
		outcome_warn(run->outcome, "%s", error.message);
	run->journal_loaded = true;
	known = run->journal.immovable.n && strv_contains(run->journal.immovable, immovable_key(run, &slot->resource));
	return !host_take_fault(run->host) && known;
}

static const char *words_for(const struct slot *slot, struct finding reading)
{
	value_show_fn *show = slot->members.at[0]->claim->show;

	if (slot->resource.kind->removable)
		return reading.state ? "present" : "absent";
	return reading.state && show ? show(reading.state) : reading.state;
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

/* Returns why the write could not be undone, or NULL. */
static const char *record_job(struct run *run, struct round *round, struct job *job)
{
	const struct slot *slot = job->slot;
	const struct claim *claim = slot_offender(slot)->claim;

	if (slot->resource.kind->irreversible)
		return NULL;
	find_side_effects(run->host, job);
	if (run->host->fault)
		return host_take_fault(run->host);
	VEC_FOREACH(effect, job->effects) {
		const char *problem =
			run_watch(run, effect, claim->entry->setting, claim->target, &round->side_effects);

		if (problem)
			return problem;
	}
	job->record = run_record(run, &slot->resource,
				 &(struct record){ .setting = claim->entry->setting,
						   .target = claim->target,
						   .before = { slot->original.state, words_for(slot, slot->original) },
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
		struct job job = { slot, slot_fixes(run->host, slot), .order = round.jobs.n };
		const struct resource_kind *kind = slot->resource.kind;
		const char *problem;

		if (job.fixes.n == 0)
			continue;
		job.rank = kind->rank ? kind->rank(run->host, &slot->resource, job.fixes.at[0]) : 0;
		problem = record_job(run, &round, &job);
		if (problem)
			slot->obstacle = str_fmt("not written, since it could not be undone: %s", problem);
		else
			VEC_PUSH(round.jobs, job);
	}
	VEC_SORT(round.jobs, compare_jobs);
	return round;
}

/* Their failure is no matter: the resource itself is written next. Returns whether any was tried. */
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

	if (values_equal(state, wanted)) /* it is there, but something else wins, and the judge says what */
		return str_or(slot_offender(slot)->now.message, "it was written, but is not in effect");
	if (resource->kind->shortfall)
		why = resource->kind->shortfall(resource, wanted, state);
	return why ? why : str_fmt("wrote '%s', but it did not hold: it reads back as '%s'", wanted, str_or(state, ""));
}

static void write_slot(struct run *run, struct slot *slot, struct strv fixes)
{
	VEC_EACH(state, fixes) {
		struct write_result result = { 0 };
		int r = slot->resource.kind->write(run->host, &slot->resource, state, &result);

		host_take_fault(run->host); /* the read-back is the judge */
		if (result.immovable) {
			slot->immovable = true;
			strv_add_once(&run->journal.immovable, immovable_key(run, &slot->resource));
			return;
		}
		run->outcome->changed |= r >= 0 && slot->resource.kind->irreversible;
		slot_inspect(run->host, slot);
		if (r >= 0 && !slot_offender(slot)) {
			slot->obstacle = NULL;
			slot->note = result.message;
			return;
		}
		slot->obstacle = str_also(slot->obstacle, r < 0 ? result.message : explain_shortfall(slot, state));
	}
}

static void do_job(struct run *run, const struct job *job, bool after_others)
{
	struct slot *slot = job->slot;

	if (after_others && slot->resource.kind->coupled)
		slot_inspect(run->host, slot);
	if (slot_offender(slot) && try_gentler_writes(run, job))
		slot_inspect(run->host, slot);
	slot->attempts++;
	if (slot_offender(slot))
		write_slot(run, slot, job->fixes);
}

static void finish_round(struct run *run, const struct layout *layout, const struct round *round)
{
	VEC_EACH(slot, layout->slots)
		slot_inspect(run->host, slot);
	run_finish_watching(run, round->side_effects);
	VEC_FOREACH(job, round->jobs) {
		if (!job->record)
			continue;
		record_finish(job->record, job->slot->reading, words_for(job->slot, job->slot->reading));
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

/* Marks the slots that a write could put right, and returns whether there are any. */
static bool queue_writes(struct run *run, const struct layout *layout)
{
	bool any = false;

	VEC_EACH(slot, layout->slots) {
		slot->waiting = slot_fixes(run->host, slot).n > 0;
		any |= slot->waiting;
	}
	return any;
}

void apply_phase(struct run *run, struct layout *layout)
{
	for (unsigned rounds = 0; queue_writes(run, layout) && run_continues(run); rounds++) {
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
		for (size_t i = 0; i < round.jobs.n; i++) {
			do_job(run, &round.jobs.at[i], i > 0);
			if (must_stop(run, round.jobs.at[i].slot))
				break;
		}
		finish_round(run, layout, &round);
		run_save(run);
	}
}
