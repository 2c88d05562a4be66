/* Putting resources back as journal records found them. Revert, --prune and --atomic all come here. */
#pragma once

#include "engine/run.h"

enum step_result {
	STEP_WAITING,   /* differs from the original, and has not been written */
	STEP_UNTOUCHED, /* it held the original already */
	STEP_RESTORED,
	STEP_LEFT,     /* somebody else has changed it since, or what it depends on */
	STEP_WITHHELD, /* restoring it is disruptive, so it stays owed */
	STEP_VANISHED,
	STEP_UNREADABLE,
	STEP_FAILED,
};

struct step {
	const struct record *record; /* "before" is the goal; "after", if finished, is what it should hold now */
	struct resource resource;
	struct finding start, now;
	enum step_result result;
	const char *message;
	const char *harm;
	int rank;
	size_t order;
};

VEC_NAMED(steps, struct step);

/* Reads each record's resource and decides about it. Writes nothing. The steps are in the order to write them. */
struct steps restore_prepare(struct run *run, struct records records);
bool restore_has_work(struct steps steps);
/* Records what the step's write may disturb, but for those ids (or NULL). Returns why it could not, or NULL. */
const char *restore_watch(struct run *run, const struct step *step, const struct map *except,
			  struct watch_list *watched);
/* For a state that restoring another resource has moved: that state or, with a warning, the nearest that still fits. */
const char *restore_keepable(struct run *run, const struct resource *resource, const char *state);
/* Writes and reads back. The caller has saved a journal from which a crash part-way can be recovered. */
void restore_write(struct run *run, struct steps steps, bool interruptible);
/* Adds the steps' items and warnings to the outcome. */
void restore_report(struct run *run, struct steps steps, const char *why);
