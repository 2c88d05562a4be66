/* What a run yields. Every output format is drawn from this. */
#pragma once

#include "resources/resource.h"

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
};

struct item {
	const char *setting, *target;
	enum status status;
	const char *want, *found, *source;
	bool enforced, warn_only;
	enum reason reason;
	const char *action;
	bool reload_first; /* systemd must be reloaded before the action */
	const char *message;

	/* For folding like items into one line. */
	const char *noun;
	int gpu;
};

struct outcome {
	enum command command;
	const char *host, *profile;
	VEC(struct item) items;
	struct strv warnings;
	bool changed; /* this run wrote something, or in a dry run would */
	bool began_writing;
	bool dry_run;
	bool incomplete; /* something went wrong that no item shows; a warning says what */
};

const char *status_name(enum status status);
const char *command_name(enum command command);
/* NULL for REASON_NONE. */
const char *reason_name(enum reason reason);

size_t outcome_count(const struct outcome *outcome, enum status status);
/* Whether verify judged nothing at all, which is no pass. */
bool outcome_is_vacuous(const struct outcome *outcome);
enum exit_code outcome_exit_code(const struct outcome *outcome);

void outcome_warn(struct outcome *outcome, const char *format, ...) PRINTF(2, 3);
