/* The wording that the formats for people share. */
#include "report/report.h"
#include "util/credential.h"

void report_mask_credentials(struct outcome *outcome)
{
	VEC_FOREACH(item, outcome->items) {
		item->target = credential_mask(item->target);
		item->want = credential_mask(item->want);
		item->found = credential_mask(item->found);
		item->message = credential_mask(item->message);
		item->warning = credential_mask(item->warning);
	}
	VEC_FOREACH(warning, outcome->warnings)
		*warning = credential_mask(*warning);
}

/*
 * In a dry run of revert, a value to undo differs from the engine's goal, but nothing is wrong with it, so it is not
 * called drift.
 */
const char *report_status(const struct outcome *outcome, enum status status)
{
	return outcome->command == COMMAND_REVERT && outcome->dry_run && status == STATUS_DRIFT ? "to undo" :
												  status_name(status);
}

/*
 * Returns a count such as "17 drift (16 only warnings)". Warnings are told apart since they do not affect the exit
 * status.
 */
static const char *count_in_words(const struct outcome *outcome, enum status status)
{
	size_t count = outcome_count(outcome, status), warnings = 0;
	const char *text = str_fmt("%zu %s", count, report_status(outcome, status));

	VEC_FOREACH(item, outcome->items)
		warnings += item->status == status && status == STATUS_DRIFT && item->warn_only;
	if (warnings == 0)
		return text;
	return str_fmt("%s (%sonly %s)", text, warnings < count ? str_fmt("%zu ", warnings) : "",
		       warnings > 1 ? "warnings" : "a warning");
}

const char *report_summary(const struct outcome *outcome)
{
	static const enum status order[] = { STATUS_FAILED,  STATUS_DRIFT, STATUS_UNKNOWN, STATUS_PENDING,
					     STATUS_CHANGED, STATUS_OK,    STATUS_SKIPPED };
	const char *remark = NULL;
	struct strv counts = { 0 };

	for (size_t i = 0; i < ELEMENTSOF(order); i++)
		if (outcome_count(outcome, order[i]))
			VEC_PUSH(counts, count_in_words(outcome, order[i]));

	if (outcome->failure)
		remark = "the configured profile cannot be used";
	else if (outcome->circumstances.is_paused && outcome->command == COMMAND_APPLY && counts.n == 0)
		remark = "drift is not being corrected; see `hosttune status`";
	else if (outcome_is_vacuous(outcome))
		remark = "nothing was checked, so nothing has passed";
	else if (outcome->command == COMMAND_PLAN || outcome->dry_run)
		remark = str_fmt("%s would change %s", outcome->dry_run ? command_name(outcome->command) : "apply",
				 outcome->changed ? "this host" : "nothing");
	else if (outcome->command != COMMAND_VERIFY && !outcome->changed)
		remark =
			outcome->command == COMMAND_REVERT && counts.n == 0 ? "nothing to undo" : "nothing was changed";
	else if (counts.n == 0)
		remark = "done";
	remark = str_also(remark, outcome->circumstances.way_back);
	if (outcome->circumstances.notice && outcome->circumstances.is_paused)
		remark = str_also(remark, "drift is not corrected until `hosttune apply` or the next boot");

	return str_fmt("%s%s%s: %s", outcome_verb(outcome), outcome->profile ? " " : "", str_or(outcome->profile, ""),
		       str_also(counts.n ? strv_join(counts, ", ") : NULL, remark));
}

const char *report_values(const struct item *item)
{
	const char *found = item->found && !*item->found ? "(empty)" : item->found;
	const char *want = item->is_auto ? NULL : item->want;

	if (item->is_cpu_list && found)
		found = str_fmt("on CPU%s %s", str_only(found, DIGITS) ? "" : "s", found);
	if (!want || streq(want, item->found))
		return str_or(found, "");
	if (item->status == STATUS_OK)
		return found ? str_fmt(item->is_cpu_list ? "%s, within %s" : "%s (%s)", found, want) : want;
	if (item->status == STATUS_SKIPPED || item->status == STATUS_UNKNOWN)
		return str_fmt("should be %s%s", item->is_cpu_list ? "on CPUs " : "", want);
	return str_fmt("%s -> %s", str_or(found, "none"), want);
}

const char *report_action(const struct item *item)
{
	const char *unit = str_after(item->action, "restart:");

	if (str_after(item->action, "run:"))
		return str_fmt("run there: %s", str_after(item->action, "run:"));
	if (unit)
		return str_fmt("%srestart %s", item->reload_first ? "systemctl daemon-reload, then " : "", unit);
	return streq(item->action, "reload") ? "reload systemd: --reload, or systemctl daemon-reload" : item->action;
}

const char *report_advice(const struct item *item)
{
	const char *message = item->message;

	if (item->action)
		return str_also(report_action(item), message);
	if (item->reason)
		return message ? str_fmt("%s: %s", reason_name(item->reason), message) : reason_name(item->reason);
	if (item->status == STATUS_DRIFT && item->source && !item->enforced)
		message = str_also(message, "apply does not change this");
	return item->warn_only && item->source && item->status != STATUS_OK ?
		       str_also(message, "it is only a warning") :
		       message;
}

const char *report_sentence(const struct item *item)
{
	return str_fmt("%s %s: %s%s", status_name(item->status), item_title(item),
		       str_also(report_values(item), report_advice(item)),
		       item->source ? str_fmt(" (%s)", item->source) : "");
}
