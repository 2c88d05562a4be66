/*
 * To restore a resource is to write back the value that a journal record has for it. revert, --prune and --atomic all
 * restore through these functions. An original that has yet to be restored is "owed", and stays in the journal.
 */
#pragma once

#include "engine/run.h"

enum step_result {
	STEP_WAITING,   /* the resource differs from its original, and has not been written yet */
	STEP_UNTOUCHED, /* the resource held its original already */
	STEP_RESTORED,
	STEP_LEFT,     /* somebody else has changed the resource since, or a value that it depends on */
	STEP_WITHHELD, /* restoring the resource is disruptive, so its original stays owed */
	STEP_VANISHED,
	STEP_UNREADABLE,
	STEP_FAILED,
};

/* A step is the restoring of one resource. */
struct step {
	const struct record *record; /* "before" is the goal; if finished, "after" is the expected present value */
	struct resource resource;
	struct finding start, now;
	enum step_result result;
	const char *message;
	const char *harm;
	int rank;
	size_t order;
};

VEC_NAMED(steps, struct step);

/*
 * Reads each record's resource, and decides whether to restore it. Writes nothing. Returns the steps in the order in
 * which to write them.
 */
struct steps restore_prepare(struct run *run, struct records records);
bool restore_has_work(struct steps steps);
/*
 * Records the resources that the step's write may disturb, other than those whose ids are in "except", which may be
 * NULL. Returns why one could not be recorded, or NULL.
 */
const char *restore_watch(struct run *run, const struct step *step, const struct map *except,
			  struct watch_list *watched);
/*
 * Returns the state to write back to a resource that was disturbed by restoring another. That is the given state if it
 * still fits, and otherwise the nearest that does, with a warning.
 */
const char *restore_keepable(struct run *run, const struct resource *resource, const char *state);
/*
 * Writes each step, and reads it back. The caller must have saved a journal that allows recovery from a crash part-way.
 */
void restore_write(struct run *run, struct steps steps, bool interruptible);
/* Adds the steps' items and warnings to the outcome. */
void restore_report(struct run *run, struct steps steps, const char *why);
