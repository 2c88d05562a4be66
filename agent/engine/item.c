#include "engine/item.h"

const char *status_name(enum status status)
{
	return WORDS("ok", "drift", "changed", "pending", "skipped", "failed", "unknown")[status];
}

const char *item_target(const struct item *item)
{
	const char *address = str_until(item->target, " ");

	return item->gpu < 0 ? item->target :
			       str_fmt("GPU %d (%s)%s", item->gpu, address, item->target + strlen(address));
}

const char *item_title(const struct item *item)
{
	return str_is_empty(item->target) ? item->setting : str_fmt("%s %s", item->setting, item_target(item));
}

const char *item_key(const struct item *item)
{
	return str_fmt("%s %s %s", item->setting, item->target, str_or(item->want, ""));
}

const char *command_name(enum command command)
{
	return WORDS("plan", "apply", "verify", "revert", "enable", "disable", "rollback")[command];
}

const char *reason_name(enum reason reason)
{
	return WORDS(NULL, "absent", "inactive", "immovable", "offline", "at-boot", "deferred")[reason];
}

const char *impact_name(enum impact impact)
{
	return WORDS(NULL, "advice", "slows", "breaks")[impact];
}

const char *remedy_name(enum remedy remedy)
{
	return WORDS(NULL, "apply", "restart", "reboot", "reset-gpu", "service", "relaunch", "edit")[remedy];
}

struct diagnosis item_diagnosis(const struct item *item)
{
	struct diagnosis diagnosis = diagnosis_sharpened((struct diagnosis){ IMPACT_SLOWS, REMEDY_APPLY }, item->usual);

	diagnosis = diagnosis_sharpened(diagnosis, item->own);
	if (item->action)
		diagnosis.remedy = streq(item->action, "reboot") ? REMEDY_REBOOT : REMEDY_RESTART;
	else if (diagnosis.remedy == REMEDY_APPLY && !item->enforced)
		diagnosis.remedy = REMEDY_EDIT;
	return diagnosis;
}

bool item_is_left_wrong(const struct item *item)
{
	return item->status == STATUS_FAILED || (item->status == STATUS_DRIFT && item->enforced);
}

const char *outcome_verb(const struct outcome *outcome)
{
	return str_or(outcome->verb, command_name(outcome->command));
}

size_t outcome_count(const struct outcome *outcome, enum status status)
{
	size_t count = 0;

	VEC_FOREACH(item, outcome->items)
		count += item->status == status;
	return count;
}

static bool counts(const struct outcome *outcome, enum status status)
{
	VEC_FOREACH(item, outcome->items)
		if (item->status == status && !item->warn_only)
			return true;
	return false;
}

bool outcome_writes(const struct outcome *outcome)
{
	return outcome->command != COMMAND_PLAN && outcome->command != COMMAND_VERIFY && !outcome->dry_run;
}

/* A run that was stopped leaves drift too, but reports that it was stopped, with EXIT_TROUBLE. */
static bool leaves_drift(const struct outcome *outcome)
{
	if (!outcome_writes(outcome) || outcome->incomplete)
		return false;
	VEC_FOREACH(item, outcome->items)
		if (item_is_left_wrong(item) && !item->warn_only)
			return true;
	return false;
}

bool outcome_is_vacuous(const struct outcome *outcome)
{
	return outcome->command == COMMAND_VERIFY && outcome_count(outcome, STATUS_SKIPPED) == outcome->items.n;
}

enum exit_code outcome_exit_code(const struct outcome *outcome)
{
	bool verifying = outcome->command == COMMAND_VERIFY;

	if (outcome->failure)
		return outcome->failure;
	if (counts(outcome, verifying ? STATUS_DRIFT : STATUS_FAILED) || leaves_drift(outcome) ||
	    outcome_is_vacuous(outcome))
		return EXIT_DRIFT;
	if (counts(outcome, STATUS_UNKNOWN) || outcome->incomplete)
		return EXIT_TROUBLE;
	return verifying && counts(outcome, STATUS_PENDING) ? EXIT_PENDING : EXIT_OK;
}

void outcome_warn(struct outcome *outcome, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	strv_add_once(&outcome->warnings, str_vfmt(format, arguments));
	va_end(arguments);
}

void outcome_touch(struct outcome *outcome, const char *id, bool claimed)
{
	if (id)
		VEC_PUSH(*(claimed ? &outcome->claimed : &outcome->disturbed), id);
}

void outcome_set_profile(struct outcome *outcome, const struct profile *profile)
{
	outcome->profile = profile->name;
	outcome->circumstances.digest = profile_digest(profile);
	VEC_EACH(warning, profile->warnings)
		outcome_warn(outcome, "%s", warning);
}
