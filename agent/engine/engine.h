/* Compares a profile with a host, writes what differs, and undoes it. */
#pragma once

#include "engine/item.h"
#include "engine/purpose.h"
#include "profile/profile.h"

/* The engine's way to ask its caller what the next boot will apply. */
struct next_boot {
	/*
	 * Returns why the next boot will not make the item's withheld write, or NULL if it will. The reason may be "".
	 * The claim is NULL if the write would restore an original value.
	 */
	const char *(*why_not)(struct next_boot *next_boot, const struct item *item, const struct claim *claim);
};

/* A request is all that the caller asks of one run of the engine, apart from the profile. */
struct request {
	enum purpose purpose;
	struct strv only;                                                   /* settings or sections; empty for all */
	bool strict, atomic, prune, reload, disruptive, last, dry_run, now; /* as the options of those names */
	bool retry;
	/*
	 * A boot that tries a new boot section passes even if it loses GPUs or NICs. Only the option --disruptive sets
	 * this, whereas a boot's first run also sets "disruptive".
	 */
	bool may_lose_devices;
	bool foresees_refusals; /* a verify also finds out which writes an apply would refuse */
	unsigned wait_ms;

	/* The members below come from the host's state (enforce/), not from the command line. */
	struct strv left_alone;   /* settings that get neither a write nor an item */
	struct strv staged;       /* settings that are skipped, since their files are already those of the next boot */
	struct strv spared;       /* settings that an earlier run applied: no disruptive write, and no wait */
	struct profiles former;   /* what these profiles set, and the applied profile does not, is restored */
	const char *kept_section; /* a revert leaves this section as it is, or NULL */
	struct profiles keepers;  /* if not empty, a revert keeps only the part of kept_section that these set */
	struct next_boot *next_boot; /* or NULL */
};

/* Fails if two settings cannot hold together on any host. Reads nothing. */
int engine_validate(const struct profile *profile, struct error *error);

/* Fails if --only names something that no profile could have. */
int engine_check_sections(struct strv only, struct error *error);
/* Fails if --only names something that the profile does not have. */
int engine_check_selection(const struct profile *profile, struct strv only, struct error *error);

/* Each verb adds its items to the outcome. An error means that nothing was changed. */
typedef int engine_verb_fn(struct host *host, const struct profile *profile, const struct request *request,
			   struct outcome *outcome, struct error *error);
engine_verb_fn engine_verify, engine_plan, engine_apply;
int engine_revert(struct host *host, const struct request *request, struct outcome *outcome, struct error *error);
/*
 * Names the values that the request would restore because the profile no longer sets them, including those that cannot
 * be restored at present (prune.c).
 */
struct strv engine_leftovers(struct host *host, const struct profile *profile, const struct request *request);

/*
 * A trial calls engine_trial_begin(), applies and undoes any number of times, and calls engine_trial_end() (trial.c).
 * Until a trial has ended, revert --last undoes only what that trial has left in effect. A trial cannot begin while the
 * last change is an earlier trial that has left something in effect.
 */
int engine_trial_begin(struct host *host, const char *profile, struct error *error);
/*
 * Restores what the trial has written; no signal stops it. It also restores values that something else has changed
 * since, and then describes one such change in *ret_meddling. Fails if any value is not restored, and then the trial
 * must not be ended.
 */
int engine_trial_undo(struct host *host, struct outcome *outcome, const char **ret_meddling, struct error *error);
int engine_trial_end(struct host *host, struct error *error);
/* Returns a warning about the settings that interrupted trials have left in effect, or NULL. */
const char *engine_trial_leftover(struct host *host);

/* How another run's writes to the host have affected one entry of a profile. */
enum overlap {
	OVERLAP_NONE,    /* the run touched none of the entry's resources, or only some, which still hold */
	OVERLAP_DIFFERS, /* a resource that the run touched is not as the entry wants */
	OVERLAP_HOLDS,   /* the run set all of the entry's resources, and they are as the entry wants */
};

/* Returns an array with one element for each of the profile's entries, given the other run's outcome. */
const enum overlap *engine_overlaps(struct host *host, const struct profile *profile, const struct outcome *other);
