#include "engine/item.h"

const char *status_name(enum status status)
{
	return WORDS("ok", "drift", "changed", "pending", "skipped", "failed", "unknown")[status];
}

const char *command_name(enum command command)
{
	return WORDS("plan", "apply", "verify", "revert", "enable", "disable")[command];
}

const char *reason_name(enum reason reason)
{
	return WORDS(NULL, "absent", "inactive", "immovable", "offline", "at-boot", "deferred")[reason];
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

bool outcome_is_vacuous(const struct outcome *outcome)
{
	return outcome->command == COMMAND_VERIFY && outcome_count(outcome, STATUS_SKIPPED) == outcome->items.n;
}

enum exit_code outcome_exit_code(const struct outcome *outcome)
{
	bool verifying = outcome->command == COMMAND_VERIFY;

	if (counts(outcome, verifying ? STATUS_DRIFT : STATUS_FAILED) || outcome_is_vacuous(outcome))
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
