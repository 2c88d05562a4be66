/* Compares a profile with a host, writes what differs, and undoes it. */
#pragma once

#include "engine/item.h"
#include "engine/purpose.h"
#include "profile/profile.h"

#define LEFT_THE_PROFILE "%s is still set where the profile no longer asks for it; apply --prune restores it"

struct request {
	enum purpose purpose;
	struct strv only; /* settings or sections; empty for all */
	bool strict, atomic, prune, reload, last, dry_run;
	bool disruptive; /* may take the link of an interface that is in use down */
	unsigned wait_ms;

	/* These come from what is in force, not from the command line. */
	struct strv left_alone;   /* settings that get neither a write nor an item */
	const char *kept_section; /* one that is neither reverted nor pruned, or NULL */
	struct strv staged;       /* settings that are skipped, since their files are already those of the next boot */
	const struct profile *configured; /* what it has is not worth a warning that it has left the profile; or NULL */
};

/* Fails if two settings cannot hold together on any host. Reads nothing. */
int engine_validate(const struct profile *profile, struct error *error);

/* Fails if --only names something that no profile could have. */
int engine_check_sections(struct strv only, struct error *error);

/* The verbs add their items to the outcome. An error means that nothing was changed. */
typedef int engine_verb_fn(struct host *host, const struct profile *profile, const struct request *request,
			   struct outcome *outcome, struct error *error);
engine_verb_fn engine_verify, engine_plan, engine_apply;
int engine_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);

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
