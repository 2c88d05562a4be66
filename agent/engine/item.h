/* What a run yields. Every output format is drawn from this. */
#pragma once

#include "host/job/describe.h"
#include "profile/profile.h"
#include "resources/resource.h"
#include "state/history.h"

enum status {
	STATUS_OK,
	STATUS_DRIFT,
	STATUS_CHANGED,
	STATUS_PENDING,
	STATUS_SKIPPED,
	STATUS_FAILED,
	STATUS_UNKNOWN,
	N_STATUSES,
};

enum command {
	COMMAND_PLAN,
	COMMAND_APPLY,
	COMMAND_VERIFY,
	COMMAND_REVERT,
	/* Only in an outcome: to the engine these are an apply and a revert of files alone. */
	COMMAND_ENABLE,
	COMMAND_DISABLE,
	COMMAND_ROLLBACK, /* likewise an apply, or with dry_run a plan */
};

struct item {
	const char *setting, *target;
	enum status status;
	const char *want, *found, *source;
	bool enforced, warn_only;
	bool is_waiting;  /* in a plan: apply would write it */
	bool secret;      /* only root may read its values */
	bool is_cpu_list; /* its values are */
	bool is_auto;     /* it wants "auto", which is no value: the message says what was expected */
	bool needs_root;  /* it is unknown for want of that */
	enum reason reason;
	const char *action;
	bool reload_first; /* systemd must be reloaded before the action */
	const char *message;
	const char *label; /* as in struct claim */

	const char *withheld; /* what a disruptive write that was not made would take away */

	const struct diagnosis *usual, *own; /* the row's and the finding's, or NULL; see item_diagnosis() */
	const char *warning;                 /* the one that its finding adds to the outcome, or NULL */

	const char *noun; /* for folding like items into one line */
	int gpu;          /* the number of the GPU that its target is or belongs to, or -1 */
};

/* Where and when a run took place. Each text may be NULL. */
struct circumstances {
	const char *time, *kernel, *product;
	const char *digest;     /* of the profile that it judged */
	const char *by;         /* who ran it, if it wrote */
	unsigned generation;    /* in force; 0 for none */
	bool is_paused;         /* the host is enabled, but refreshes are paused */
	bool files_are_invalid; /* looked into only for the metrics */
	const char *notice;     /* that refreshes have just been paused or resumed */
};

struct outcome {
	enum command command;
	const char *verb; /* if reports are to call it something else */
	const char *host, *profile;
	struct circumstances circumstances;
	VEC(struct item) items;
	struct strv warnings;
	struct rank_rows ranks; /* those that were judged, if the format shows them */
	bool changed;           /* this run wrote something, or in a dry run would */
	bool began_writing;
	bool dry_run;
	bool reloaded;              /* systemd */
	bool undone;                /* --atomic took the run back */
	enum exit_code failure;     /* overrules the items, where the profile that was meant could not be used */
	struct alterations changes; /* what it wrote, in the words of its items */
	struct strv claimed;        /* the ids of the resources that it was asked to set or to restore */
	struct strv disturbed;      /* the ids of those that it changed as a side effect */
	struct entries missing;     /* those that require something which is not there */
	bool incomplete;            /* something went wrong that no item shows; a warning says what */
};

/* Its target for people, in which a GPU has its number too. */
const char *item_target(const struct item *item);
/* Its setting, and that target if it has one. */
const char *item_title(const struct item *item);
/* What state files call it: "SETTING TARGET VALUE", with the value that is wanted. */
const char *item_key(const struct item *item);
const char *status_name(enum status status);
const char *command_name(enum command command);
/* NULL for REASON_NONE. */
const char *reason_name(enum reason reason);

const char *impact_name(enum impact impact);
const char *remedy_name(enum remedy remedy);

/* It always has an impact and a remedy. */
struct diagnosis item_diagnosis(const struct item *item);
/* Whether a verb that writes has failed to make it so, or has had to leave it. */
bool item_is_left_wrong(const struct item *item);

const char *outcome_verb(const struct outcome *outcome);
size_t outcome_count(const struct outcome *outcome, enum status status);
bool outcome_writes(const struct outcome *outcome);
/* Whether verify judged nothing at all, which is no pass. */
bool outcome_is_vacuous(const struct outcome *outcome);
enum exit_code outcome_exit_code(const struct outcome *outcome);

void outcome_warn(struct outcome *outcome, const char *format, ...) PRINTF(2, 3);

void outcome_touch(struct outcome *outcome, const char *id, bool claimed);

/* Names the profile that the run is about, and takes over its warnings. */
void outcome_set_profile(struct outcome *outcome, const struct profile *profile);
