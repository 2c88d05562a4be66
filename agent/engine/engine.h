/* Compares a profile with a host, writes what differs, and undoes it. */
#pragma once

#include "engine/item.h"
#include "engine/purpose.h"
#include "profile/profile.h"

/* Whoever knows what the next boot will apply. */
struct next_boot {
	/*
	 * Returns NULL if that boot will make the item's withheld write, and otherwise why not, which may be "". The
	 * claim is NULL if the write is an undo.
	 */
	const char *(*why_not)(struct next_boot *next_boot, const struct item *item, const struct claim *claim);
};

struct request {
	enum purpose purpose;
	struct strv only;                                                   /* settings or sections; empty for all */
	bool strict, atomic, prune, reload, disruptive, last, dry_run, now; /* as the options of those names */
	bool retry;
	bool may_lose_devices;  /* a boot section need only come up; unlike disruptive, a boot does not imply it */
	bool foresees_refusals; /* a verify also finds out which writes an apply would refuse */
	unsigned wait_ms;

	/* These come from what is in force, not from the command line. */
	struct strv left_alone;   /* settings that get neither a write nor an item */
	struct strv staged;       /* settings that are skipped, since their files are already those of the next boot */
	struct strv spared;       /* settings that an earlier run has had: they get no disruptive write, and no wait */
	struct profiles former;   /* what these set, and the profile does not, is restored */
	const char *kept_section; /* a revert leaves this section as it is, or NULL */
	struct profiles keepers;  /* if there are any: it leaves only as much of that section as one of these sets */
	struct next_boot *next_boot; /* or NULL */
};

/* Fails if two settings cannot hold together on any host. Reads nothing. */
int engine_validate(const struct profile *profile, struct error *error);

/* Fails if --only names something that no profile could have. */
int engine_check_sections(struct strv only, struct error *error);
/* Fails if --only names something that the profile does not have. */
int engine_check_selection(const struct profile *profile, struct strv only, struct error *error);

/* The verbs add their items to the outcome. An error means that nothing was changed. */
typedef int engine_verb_fn(struct host *host, const struct profile *profile, const struct request *request,
			   struct outcome *outcome, struct error *error);
engine_verb_fn engine_verify, engine_plan, engine_apply;
int engine_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);
/* Names what the request would restore, or would if it could, because the profile no longer sets it (prune.c). */
struct strv engine_leftovers(struct host *host, const struct profile *profile, const struct request *request);

/*
 * A trial begins, applies and undoes any number of times, and ends (trial.c). Until it has ended, revert --last undoes
 * just what it has left. It cannot begin while an earlier one has left something.
 */
int engine_trial_begin(struct host *host, const char *profile, struct error *error);
/*
 * No signal stops this, and it restores even what something else has changed since; then it says what that was. Fails
 * if anything is still owed, and then the trial must not be ended.
 */
int engine_trial_undo(struct host *host, struct outcome *outcome, const char **ret_meddling, struct error *error);
int engine_trial_end(struct host *host, struct error *error);
/* A warning about what trials that were cut short have left in effect, or NULL. */
const char *engine_trial_leftover(struct host *host);

/* Where one entry of a profile stands after another run has written to the host. */
enum overlap {
	OVERLAP_NONE,    /* that run had nothing to do with it, or only with a part that holds */
	OVERLAP_DIFFERS, /* something that it touched is not as the entry wants */
	OVERLAP_HOLDS,   /* it set all of the entry's resources, and they are as the entry wants */
};

/* One for each of the profile's entries, from the other run's outcome. */
const enum overlap *engine_overlaps(struct host *host, const struct profile *profile, const struct outcome *other);
