#include <errno.h>

#include "engine/restore.h"
#include "host/pci/pci.h"

static bool holds(const struct step *step, struct finding reading, const char *state)
{
	return reading.verdict == VERDICT_HOLDS &&
	       (step->resource.kind->removable ? streq(reading.state, state) : values_equal(reading.state, state));
}

static enum step_result classify(struct run *run, struct step *step)
{
	const struct record *record = step->record;
	struct disruption disruption = { 0 };

	step->now = step->start = resource_read(run->host, &step->resource);
	if (step->start.verdict != VERDICT_HOLDS)
		return step->start.verdict == VERDICT_SKIPPED ? STEP_VANISHED : STEP_UNREADABLE;
	if (step->start.refusal && step->resource.kind->removable)
		return STEP_LEFT;
	if (holds(step, step->start, record->before.state))
		return STEP_UNTOUCHED;
	if (record->finished && !holds(step, step->start, record->after.state))
		return STEP_LEFT;
	if (!run->request->disruptive || strv_contains(run->request->spared, record->setting))
		disruption = resource_disrupts(run->host, &step->resource, record->before.state);
	step->harm = disruption.harm;
	step->message = disruption.problem ? str_fmt("not restored: %s", disruption.problem) : NULL;
	return step->message ? STEP_FAILED : step->harm ? STEP_WITHHELD : STEP_WAITING;
}

/* A side effect is not restored while the write that caused it stays in effect. */
static void leave_side_effects(struct steps steps)
{
	struct map staying = { 0 };

	VEC_FOREACH(step, steps)
		if ((step->result == STEP_LEFT || step->result == STEP_WITHHELD) && !step->record->side_effect)
			map_set(&staying, change_key(step->record->setting, step->record->target), step);
	VEC_FOREACH(step, steps) {
		const struct step *cause =
			step->record->side_effect ?
				map_get(&staying, change_key(step->record->setting, step->record->target)) :
				NULL;

		if (cause && (step->result == STEP_WAITING || step->result == STEP_WITHHELD)) {
			step->result = cause->result;
			step->harm = cause->harm;
		}
	}
}

/* Steps are written in order of rank, as in apply. Within a rank, the last that was written is restored first. */
static int compare_steps(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	return left->rank != right->rank ? COMPARE(left->rank, right->rank) : COMPARE(right->order, left->order);
}

/*
 * Returns the state, or the nearest that other resources allow. Under --only, the obstacle may be a value that a later
 * revert restores, so there the state is not adjusted and stays owed.
 */
static const char *nearest(const struct run *run, const struct resource *resource, const char *state,
			   struct changes coming, const char **ret_why)
{
	const char *why = NULL, *other;

	if (!resource->kind->nearest || !state || run->request->only.n > 0)
		return state;
	other = resource->kind->nearest(run->host, resource, state, coming, &why);
	host_take_fault(run->host); /* a real problem will show in the write or its read-back */
	if (other)
		*ret_why = str_fmt("left at %s in place of %s, since %s", other, state, why);
	return str_or(other, state);
}

const char *restore_keepable(struct run *run, const struct resource *resource, const char *state)
{
	const char *why = NULL;

	state = nearest(run, resource, state, (struct changes){ 0 }, &why);
	if (why)
		outcome_warn(run->outcome, "%s was %s", resource_label(resource), why);
	return state;
}

/*
 * Adjusts each original that the restored host has no room for, such as a VLAN's MTU above its port's. Otherwise it
 * would be owed for ever.
 */
static void fit_goals(struct run *run, struct steps steps)
{
	struct changes coming = { 0 };

	VEC_FOREACH(step, steps) {
		struct record *fitted;
		const char *goal, *why = NULL;

		if (step->result != STEP_WAITING && step->result != STEP_WITHHELD)
			continue;
		goal = nearest(run, &step->resource, step->record->before.state, coming, &why);
		VEC_PUSH(coming, { step->resource, goal });
		if (!why)
			continue;
		step->record = fitted = mem_copy(step->record, sizeof(*fitted));
		fitted->before = (struct recorded){ goal, goal };
		step->message = why;
		if (holds(step, step->start, goal))
			step->result = STEP_LEFT;
	}
	leave_side_effects(steps);
}

struct steps restore_prepare(struct run *run, struct records records)
{
	struct steps steps = { 0 };

	VEC_EACH(record, records) {
		struct step step = { .record = record, .order = steps.n };

		record->kind->from_name(run->host, record->name, &step.resource);
		step.rank = resource_rank(run->host, &step.resource, record->before.state);
		step.result = classify(run, &step);
		VEC_PUSH(steps, step);
	}
	leave_side_effects(steps);
	VEC_SORT(steps, compare_steps);
	fit_goals(run, steps);
	return steps;
}

bool restore_has_work(struct steps steps)
{
	VEC_FOREACH(step, steps)
		if (step->result == STEP_WAITING)
			return true;
	return false;
}

const char *restore_watch(struct run *run, const struct step *step, const struct map *except,
			  struct watch_list *watched)
{
	const struct resource *resource = &step->resource;
	struct side_effects effects = { 0 };
	const char *problem;

	if (resource->kind->disturbs)
		resource->kind->disturbs(run->host, resource, step->record->before.state, &effects);
	problem = host_take_fault(run->host);
	VEC_FOREACH(effect, effects)
		if (!problem && !(except && map_get(except, effect->resource.id)))
			problem = run_watch(run, effect, step->record->setting, step->record->target, watched);
	return problem;
}

/* A value that somebody else chose is kept, even where putting its neighbour back disturbs it. */
static const char *goal_of(const struct step *step)
{
	return step->result == STEP_LEFT ? step->start.state : step->record->before.state;
}

static const char *target_of(const struct step *step)
{
	const struct record *record = step->record;

	if (record->kind->describe) /* the record's name, without the first word, which names the kind */
		return strchr(record->name, ' ') + 1;
	return record->side_effect || record->kind->removable ? resource_label(&step->resource) : record->target;
}

static const char *words_now(const struct step *step, struct finding reading)
{
	const struct record *record = step->record;

	if (reading.verdict != VERDICT_HOLDS)
		return NULL;
	if (record->kind->removable)
		return reading.refusal ? "present" : resource_presence(record->kind, reading.state);
	if (streq(reading.state, record->before.state))
		return record->before.words;
	return streq(reading.state, record->after.state) ? record->after.words : reading.state;
}

/* Returns the write's error, or 0. */
static int write_step(struct run *run, struct step *step, struct changes coming)
{
	struct write_result result = { 0 };
	const struct record *record = step->record;
	const char *goal = goal_of(step);
	int r = 0;

	if (step->resource.kind->coupled && run->outcome->changed)
		step->now = resource_read(run->host, &step->resource);
	if (step->result != STEP_WAITING && step->now.verdict == VERDICT_HOLDS && !holds(step, step->now, goal))
		goal = restore_keepable(run, &step->resource, goal);
	if (step->now.verdict == VERDICT_HOLDS && !holds(step, step->now, goal)) {
		const char *harm;

		if (resource_is_derived(&step->resource)) {
			step->result = STEP_LEFT;
			return 0;
		}
		harm = resource_harms(run->host, &step->resource, goal, coming);
		if (harm) {
			step->result = STEP_FAILED;
			step->message = str_fmt("not restored: %s", harm);
			return 0;
		}
		r = step->resource.kind->write(run->host, &step->resource, goal, &result);
		host_take_fault(run->host); /* only the read-back decides whether the write worked */
		step->now = resource_read(run->host, &step->resource);
		run->outcome->changed |= !holds(step, step->now, step->start.state);
	}

	if (step->now.verdict != VERDICT_HOLDS) {
		step->result = step->now.verdict == VERDICT_SKIPPED ? STEP_VANISHED : STEP_UNREADABLE;
	} else if (!holds(step, step->now, goal)) {
		step->result = STEP_FAILED;
		step->message = r < 0 ? result.message : str_fmt("wrote '%s', but it did not hold", str_or(goal, ""));
	} else if (step->result == STEP_WAITING) {
		step->result = STEP_RESTORED;
		run_note_change(run, &step->resource,
				(struct alteration){ record->setting, target_of(step), words_now(step, step->start),
						     record->before.words, record->secret });
	}
	return r;
}

static bool has_later_neighbour(struct steps steps, size_t index)
{
	for (size_t i = index + 1; i < steps.n; i++)
		if (steps.at[i].result == STEP_WAITING &&
		    resources_are_neighbours(&steps.at[index].resource, &steps.at[i].resource))
			return true;
	return false;
}

void restore_write(struct run *run, struct steps steps, bool interruptible)
{
	struct changes coming = { 0 };
	VEC(struct step *) again = { 0 };

	VEC_FOREACH(step, steps)
		VEC_PUSH(coming, { step->resource, step->result == STEP_WAITING ? goal_of(step) : step->start.state });

	for (size_t i = 0; i < steps.n; i++) {
		struct step *step = &steps.at[i];
		bool coupled = step->resource.kind->coupled, was_waiting;

		if (interruptible && !run_continues(run))
			return;
		/* Restoring one resource can bring another back, as a disk's scheduler does its tunables. */
		if (coupled && step->result == STEP_VANISHED && run->outcome->changed)
			step->result = classify(run, step);
		was_waiting = step->result == STEP_WAITING;
		if (!was_waiting && !(coupled && (step->result == STEP_UNTOUCHED || step->result == STEP_LEFT)))
			continue;
		if (write_step(run, step, changes_from(coming, i)) == -EINVAL && was_waiting &&
		    has_later_neighbour(steps, i))
			VEC_PUSH(again, step);
	}
	/*
	 * Try the refused writes again: the kernel checks some values against others, which have been restored by now.
	 */
	VEC_EACH(step, again) {
		step->result = STEP_WAITING;
		step->message = NULL;
		write_step(run, step, (struct changes){ 0 });
	}
}

static void describe_restored(struct run *run, const struct step *step, struct item *item)
{
	const struct resource *resource = &step->resource;
	const char *note = NULL,
		   *action = resource->kind->action ? resource->kind->action(run->host, resource, &note) : NULL;

	item->status = STATUS_CHANGED;
	item->message = str_also(item->message, step->message);
	if (!action)
		return;
	item->status = STATUS_PENDING;
	item->action = action;
	item->message = str_also(item->message, note);
	run->needs_reload |= streq(action, "reload");
}

static void describe_step(struct run *run, const struct step *step, struct item *item)
{
	switch (step->result) {
	case STEP_WAITING:
		item->status = STATUS_DRIFT;
		run->outcome->changed |= !run_writes(run);
		break;
	case STEP_UNTOUCHED:
		item->message = NULL;
		break;
	case STEP_RESTORED:
		describe_restored(run, step, item);
		break;
	case STEP_LEFT:
		item->status = STATUS_DRIFT;
		item->warn_only = true;
		item->enforced = false;
		item->message =
			resource_is_derived(&step->resource) ?
				"left as it is, since it follows from other values that this command does not restore" :
				str_or(step->message, "changed by someone else since hosttune wrote it, so it is left");
		outcome_warn(run->outcome, "%s was %s", item->setting, item->message);
		break;
	case STEP_WITHHELD:
		judge_withheld(run, step->harm, NULL, item);
		break;
	case STEP_VANISHED:
		item->status = STATUS_SKIPPED;
		item->reason = step->now.reason;
		item->message = str_also(step->now.message, "the original is kept, so revert again when it is back");
		break;
	case STEP_UNREADABLE:
		item->status = STATUS_UNKNOWN;
		item->message = step->now.message;
		break;
	case STEP_FAILED:
		item->status = STATUS_FAILED;
		item->found = words_now(step, step->now);
		item->message = step->message;
		break;
	}
}

static int compare_order(const void *a, const void *b)
{
	return COMPARE(((const struct step *)a)->order, ((const struct step *)b)->order);
}

void restore_report(struct run *run, struct steps steps, const char *why)
{
	VEC_SORT(steps, compare_order);
	VEC_FOREACH(step, steps) {
		const struct record *record = step->record;
		struct item item = {
			.setting = record->setting,
			.target = target_of(step),
			.want = record->before.words,
			.found = words_now(step, step->start),
			.enforced = true,
			.secret = record->secret,
			.message = why,
			.noun = record->side_effect ? "side effects" : resource_noun(&step->resource),
			.gpu = pci_gpu_index_at(run->host, str_until(target_of(step), " ")),
		};

		if (!record->side_effect || step->result == STEP_RESTORED)
			outcome_touch(run->outcome, step->resource.id, !record->side_effect);
		if (record->side_effect &&
		    (step->result == STEP_UNTOUCHED || step->result == STEP_LEFT || step->result == STEP_VANISHED))
			continue;
		describe_step(run, step, &item);
		VEC_PUSH(run->outcome->items, item);
	}
}
