/* The result of a run: its items, and the outcome that holds them. Every output format is made from these. */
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
	/*
	 * The rest appear only in an outcome. The engine runs enable as an apply, and disable as a revert, of files
	 * alone.
	 */
	COMMAND_ENABLE,
	COMMAND_DISABLE,
	COMMAND_ROLLBACK, /* the engine runs it as an apply or, with dry_run, as a plan */
};

/* An item is one line of a result: a setting, one of its targets, and a status. */
struct item {
	const char *setting, *target;
	enum status status;
	const char *want, *found, *source;
	bool enforced, warn_only;
	bool is_waiting;  /* in a plan: apply would write it */
	bool secret;      /* only root may read its values */
	bool is_cpu_list; /* its values are lists of CPUs */
	bool is_auto;     /* it wants "auto", which is no value: the message says what was expected */
	bool needs_root;  /* it could not be read, or not fully, because the caller is not root */
	enum reason reason;
	const char *action;
	bool reload_first; /* systemd must be reloaded before the action */
	const char *message;
	const char *label; /* as in struct claim */

	/*
	 * A write is withheld if it is disruptive and the run may not make it. This says what such a write would have
	 * taken away, or is NULL.
	 */
	const char *withheld;

	/* the setting's diagnosis and the finding's, or NULL; see item_diagnosis() */
	const struct diagnosis *usual, *own;
	const char *warning; /* the warning that its finding adds to the outcome, or NULL */

	const char *noun; /* what several such targets are called, when similar items are folded into one line */
	int gpu;          /* the number of the GPU that its target is or belongs to, or -1 */
};

/* Where and when a run took place. Each text may be NULL. */
struct circumstances {
	const char *time, *kernel, *product;
	const char *digest;     /* of the profile that the run judged */
	const char *by;         /* who ran it, if it wrote */
	unsigned generation;    /* in force; 0 for none */
	bool is_paused;         /* the host is enabled, but refreshes are paused */
	bool files_are_invalid; /* checked only for --format prometheus */
	const char *notice;     /* a message that refreshes have just been paused or resumed */
	const char *way_back;   /* how to undo the run, for its summary */
};

/* An outcome is the whole result of one command: its items, its warnings, and what it changed. */
struct outcome {
	enum command command;
	const char *verb; /* the name to use in reports in place of the command's, or NULL */
	const char *host, *profile;
	struct circumstances circumstances;
	VEC(struct item) items;
	struct strv warnings;
	struct rank_rows ranks; /* the ranks that were judged, if the format shows them */
	bool changed;           /* this run wrote something, or in a dry run would */
	bool began_writing;
	bool dry_run;
	bool reloaded;              /* this run reloaded systemd */
	bool undone;                /* --atomic took the run back */
	enum exit_code failure;     /* if not 0, the exit status: the intended profile could not be used */
	struct alterations changes; /* what the run wrote, worded as in its items */
	struct strv claimed;        /* the ids of the resources that the run was asked to set or to restore */
	struct strv disturbed;      /* the ids of the resources that the run changed as a side effect */
	struct entries missing;     /* the entries that require something which is not there */
	bool incomplete;            /* something went wrong that no item shows; a warning says what */
};

/* Returns the item's target as people see it, with a GPU's number added. */
const char *item_target(const struct item *item);
/* Returns the item's setting, followed by item_target() if it has a target. */
const char *item_title(const struct item *item);
/* Returns the item's key in state files: "SETTING TARGET VALUE", where VALUE is the wanted value. */
const char *item_key(const struct item *item);
const char *status_name(enum status status);
const char *command_name(enum command command);
/* NULL for REASON_NONE. */
const char *reason_name(enum reason reason);

const char *impact_name(enum impact impact);
const char *remedy_name(enum remedy remedy);

/* Merges the item's two diagnoses. The result always has an impact and a remedy. */
struct diagnosis item_diagnosis(const struct item *item);
/* Whether the item has failed, or is enforced and still drift. It is meant for the verbs that write. */
bool item_is_left_wrong(const struct item *item);

const char *outcome_verb(const struct outcome *outcome);
size_t outcome_count(const struct outcome *outcome, enum status status);
bool outcome_writes(const struct outcome *outcome);
/* Whether a verify judged nothing at all. Such a verify does not pass. */
bool outcome_is_vacuous(const struct outcome *outcome);
enum exit_code outcome_exit_code(const struct outcome *outcome);

void outcome_warn(struct outcome *outcome, const char *format, ...) PRINTF(2, 3);

void outcome_touch(struct outcome *outcome, const char *id, bool claimed);

/* Records which profile the run is about, and adds the profile's warnings to the outcome. */
void outcome_set_profile(struct outcome *outcome, const struct profile *profile);
