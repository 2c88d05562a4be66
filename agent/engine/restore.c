#include "engine/restore.h"

#include "host/systemd.h"
#include "resources/dropin.h"

static bool holds(const struct step *step, struct finding reading, const char *state)
{
	return reading.verdict == VERDICT_HOLDS &&
	       (step->resource.kind->removable ? streq(reading.state, state) : values_equal(reading.state, state));
}

static enum step_result classify(const struct step *step)
{
	const struct record *record = step->record;

	if (step->start.verdict != VERDICT_HOLDS)
		return step->start.verdict == VERDICT_SKIPPED ? STEP_VANISHED : STEP_UNREADABLE;
	if (step->start.refusal && step->resource.kind->removable)
		return STEP_LEFT;
	if (holds(step, step->start, record->before.state))
		return STEP_UNTOUCHED;
	return record->finished && !holds(step, step->start, record->after.state) ? STEP_LEFT : STEP_WAITING;
}

/* What a write merely brought about stays as long as that write does. */
static void leave_side_effects(struct steps steps)
{
	struct map left = { 0 };

	VEC_FOREACH(step, steps)
		if (step->result == STEP_LEFT && !step->record->side_effect)
			map_add(&left, record_cause(step->record));
	VEC_FOREACH(step, steps)
		if (step->result == STEP_WAITING && step->record->side_effect &&
		    map_get(&left, record_cause(step->record)))
			step->result = STEP_LEFT;
}

/* Coupled resources keep apply's order; otherwise the last written goes back first. */
static int compare_steps(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	return left->rank != right->rank ? COMPARE(left->rank, right->rank) : COMPARE(right->order, left->order);
}

struct steps restore_prepare(struct run *run, struct records records)
{
	struct steps steps = { 0 };

	VEC_EACH(record, records) {
		struct step step = { .record = record, .order = steps.n };

		record->kind->from_name(run->host, record->name, &step.resource);
		if (record->kind->rank)
			step.rank = record->kind->rank(run->host, &step.resource, record->before.state);
		step.now = step.start = resource_read(run->host, &step.resource);
		step.result = classify(&step);
		VEC_PUSH(steps, step);
	}
	leave_side_effects(steps);
	VEC_SORT(steps, compare_steps);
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

static void write_step(struct run *run, struct step *step)
{
	struct write_result result = { 0 };
	const char *goal = goal_of(step);
	int r = 0;

	if (step->resource.kind->coupled && run->outcome->changed)
		step->now = resource_read(run->host, &step->resource);
	if (step->now.verdict == VERDICT_HOLDS && !holds(step, step->now, goal)) {
		r = step->resource.kind->write(run->host, &step->resource, goal, &result);
		host_take_fault(run->host); /* the read-back is the judge */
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
	}
}

void restore_write(struct run *run, struct steps steps, bool interruptible)
{
	VEC_FOREACH(step, steps) {
		if (interruptible && !run_continues(run))
			return;
		if (step->result == STEP_WAITING ||
		    (step->resource.kind->coupled && (step->result == STEP_UNTOUCHED || step->result == STEP_LEFT)))
			write_step(run, step);
	}
}

static const char *words_now(const struct step *step, struct finding reading)
{
	const struct record *record = step->record;

	if (reading.verdict != VERDICT_HOLDS)
		return NULL;
	if (record->kind->removable)
		return reading.state || reading.refusal ? "present" : "absent";
	if (streq(reading.state, record->before.state))
		return record->before.words;
	return streq(reading.state, record->after.state) ? record->after.words : reading.state;
}

static void describe_restored(struct run *run, const struct step *step, struct item *item)
{
	const char *action = step->record->kind == &dropin_kind ? dropin_action(step->record->name) : NULL;

	item->status = STATUS_CHANGED;
	if (!action || !systemd_is_running(run->host))
		return;
	item->status = STATUS_PENDING;
	item->action = action;
	if (!streq(action, "reload"))
		return;
	item->message = str_also(item->message, "running services keep their limits until they are restarted");
	run->needs_reload = true;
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
		item->message = "changed by someone else since hosttune wrote it, so it is left";
		outcome_warn(run->outcome, "%s was %s", item->setting, item->message);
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
			.target = record->side_effect || record->kind->removable ? record->name : record->target,
			.want = record->before.words,
			.found = words_now(step, step->start),
			.enforced = true,
			.message = why,
			.noun = record->side_effect || record->kind->removable ? "files" : "targets",
			.gpu = -1,
		};

		if (record->side_effect &&
		    (step->result == STEP_UNTOUCHED || step->result == STEP_LEFT || step->result == STEP_VANISHED))
			continue;
		describe_step(run, step, &item);
		VEC_PUSH(run->outcome->items, item);
	}
}
