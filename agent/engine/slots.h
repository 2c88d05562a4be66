/* A slot is one resource with every claim on it, so that two settings for one thing cannot fight. */
#pragma once

#include "profile/profile.h"
#include "resources/resource.h"

/* A member is one claim in its slot, with what the run has found about that claim. */
struct member {
	const struct claim *claim;
	struct slot *slot;
	struct finding now;
	const char *found_before; /* what was found when the claim was first seen not to hold */
	bool was_off;
};

VEC_NAMED(members, struct member *);

struct slot {
	struct resource resource;
	struct members members;
	struct finding reading; /* the latest */
	struct {
		const char *state;
		bool is_known, secret;
	} original; /* from the first reading that succeeded */
	bool inspected;
	struct strv fixes; /* the states to try, from layout_plan() */

	const char *obstacle; /* why the resource was not, or could not be, written */
	const char *note;     /* a note for the user, from the write that succeeded */
	const char *harm;     /* what makes the write disruptive, or NULL */
	int write_error;      /* of the last write */
	unsigned attempts;
	bool may_disrupt;
	bool is_withheld; /* the write is disruptive, and the run may not make it */
	bool is_on_trial;
	bool immovable;
	bool waiting; /* a write would fix the slot, but is only planned, or was stopped or taken back */
};

VEC_NAMED(slots, struct slot *);

/* A layout is the slots of one phase, and their members in the order of the profile's entries and their targets. */
struct layout {
	struct slots slots;
	struct members members;
};

/* A selection is the part of a profile that a run deals with. */
struct selection {
	struct strv only;                         /* settings or sections; empty for all */
	struct strv left_alone, staged, spared;   /* as in struct request */
	bool (*wants)(const struct claim *claim); /* NULL for all */
	bool disruptive, trial;
};

/* Expands the phase's selected entries, and merges their claims. */
struct layout layout_build(struct host *host, const struct profile *profile, struct selection selection,
			   enum phase phase);
/* Copies what has been found and tried from an earlier layout of the same phase into this one. */
void layout_inherit(const struct layout *layout, const struct layout *earlier);
/* Fails if some claims cannot hold together. */
int layout_check(struct host *host, const struct layout *layout, struct error *error);
/* Sets an error that describes the conflict, and returns -1. */
int conflict_report(struct conflict conflict, struct error *error);

struct constraints slot_constraints(const struct slot *slot);
/* Reads the resource once, and judges each claim. */
void slot_inspect(struct host *host, struct slot *slot);
/* Whether the member's claim requires something that is not there. */
bool member_is_awaited(const struct member *member);
/*
 * Returns the slot's offender, or NULL. That is the first enforced claim that does not hold and that a write may mend.
 */
const struct member *slot_offender(const struct slot *slot);
/* Whether the resource can be read in this tree, but written only on the live host. */
bool slot_is_out_of_reach(const struct host *host, const struct slot *slot);
/*
 * Returns the states that would satisfy the slot, best first. The list is empty if no write should be tried, and then
 * the slot's obstacle may say why.
 */
struct strv slot_fixes(struct host *host, struct slot *slot);

/*
 * Returns the fixes that the resource's guard allows. If the guard allows none, its refusal becomes the slot's
 * obstacle. The list is also empty if the write is withheld.
 */
struct strv slot_guard(struct host *host, struct slot *slot, struct strv fixes, struct changes coming);
/* Gives each inspected slot the fixes that its guard allows. Returns whether any slot is then waiting for a write. */
bool layout_plan(struct host *host, const struct layout *layout);

/* Like layout_plan(), but only for the slots whose write is disruptive, to find which an apply would withhold. */
void layout_find_withheld(struct host *host, const struct layout *layout);
