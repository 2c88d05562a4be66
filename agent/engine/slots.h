/* A slot is one resource with every claim on it, so that two settings for one thing cannot fight. */
#pragma once

#include "profile/profile.h"
#include "resources/resource.h"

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
	struct strv fixes; /* from layout_plan() */

	const char *obstacle; /* why it was not, or could not be, written */
	const char *note;     /* from the write that worked */
	const char *harm;     /* what makes the write disruptive, or NULL */
	int write_error;      /* of the last write */
	unsigned attempts;
	bool may_disrupt;
	bool is_withheld; /* for its harm */
	bool is_on_trial;
	bool immovable;
	bool waiting; /* a write could put it right, but the run stopped first, or took the write back */
};

VEC_NAMED(slots, struct slot *);

/* One phase's slots, and each entry's members in the order of its targets. */
struct layout {
	struct slots slots;
	struct members members;
};

/* The part of a profile that a run deals with. */
struct selection {
	struct strv only;                         /* settings or sections; empty for all */
	struct strv left_alone, staged, spared;   /* as in struct request */
	bool (*wants)(const struct claim *claim); /* NULL for all */
	bool disruptive, trial;
};

/* Expands the phase's selected entries, and merges their claims. */
struct layout layout_build(struct host *host, const struct profile *profile, struct selection selection,
			   enum phase phase);
/* Carries over what has been found and tried from an earlier layout of the same phase. */
void layout_inherit(const struct layout *layout, const struct layout *earlier);
/* Fails if some claims cannot hold together. */
int layout_check(struct host *host, const struct layout *layout, struct error *error);
/* Sets the error that says so, and is -1. */
int conflict_report(struct conflict conflict, struct error *error);

struct constraints slot_constraints(const struct slot *slot);
/* Reads the resource once, and judges each claim. */
void slot_inspect(struct host *host, struct slot *slot);
/* Whether it requires something that is not there. */
bool member_is_awaited(const struct member *member);
/* The first enforced claim that does not hold, or NULL. */
const struct member *slot_offender(const struct slot *slot);
/* Whether it can be read here, but written only on the live host. */
bool slot_is_out_of_reach(const struct host *host, const struct slot *slot);
/* The states that would put it right, best first. Empty, perhaps with the obstacle set, if no write should be tried. */
struct strv slot_fixes(struct host *host, struct slot *slot);

/* Those of the fixes that the resource's guard allows. If it allows none, its refusal becomes the obstacle. Empty, too,
 * if the write is withheld. */
struct strv slot_guard(struct host *host, struct slot *slot, struct strv fixes, struct changes coming);
/* Gives each inspected slot the fixes that its guard allows. Returns whether any slot is then waiting for a write. */
bool layout_plan(struct host *host, const struct layout *layout);

/* The same, only to tell which of them an apply would withhold. */
void layout_find_withheld(struct host *host, const struct layout *layout);
