#include "convert/export.h"

#include "convert/survey.h"
#include "profile/writer.h"

static const char *first_unknown(const struct outcome *look)
{
	VEC_FOREACH(item, look->items)
		if (item->status == STATUS_UNKNOWN)
			return str_or(item->message, "unknown");
	return NULL;
}

static bool has_it(const struct outcome *look)
{
	VEC_FOREACH(item, look->items)
		if (item->found && item->status != STATUS_SKIPPED)
			return true;
	return false;
}

/* Selectors overlap, so a value that passes alone may not beside the others. */
static void drop_failing(struct host *host, struct merge *draft, struct strv *left_out)
{
	for (bool dropped = true; dropped;) {
		struct entries entries = merge_finish(draft);
		struct outcome outcome = draft_verify(host, entries);

		dropped = false;
		VEC_FOREACH(item, outcome.items) {
			VEC_EACH(entry, entries) {
				if (!entry->key || item->status == STATUS_OK || item->status == STATUS_SKIPPED ||
				    !streq(entry->setting, item->setting))
					continue;
				VEC_PUSH(*left_out, entry->setting);
				entry->key = NULL;
				dropped = true;
			}
		}
	}
}

struct strv export_profile(struct host *host, struct strv only, struct buf *out)
{
	struct surveys surveys = surveys_for(host);
	struct strv unread = { 0 }, left_out = { 0 };
	struct merge *draft = draft_new();

	if (host->fault)
		VEC_PUSH(unread, host_take_fault(host));
	VEC_FOREACH(survey, surveys) {
		const char *setting = survey_setting(survey), *value, *cause;
		struct outcome look;

		if (!setting_is_selected(only, setting))
			continue;
		value = survey_value(host, survey, &look);
		cause = str_or(host_take_fault(host), first_unknown(&look));
		if (cause) {
			VEC_PUSH(unread, str_fmt("%s is not exported: %s", setting, cause));
			continue;
		}
		if (value)
			value = str_fmt("{%s: %s%s%s}", survey->way == SURVEY_FLOOR ? "min" : "value", value,
					survey->flags ? ", " : "", str_or(survey->flags, ""));
		if ((!value || !draft_set(draft, survey->path, value, &cause)) && has_it(&look))
			VEC_PUSH(left_out, setting);
	}
	drop_failing(host, draft, &left_out);

	buf_fmt(out, "version: %d\ndescription: %s\n", PROFILE_VERSION,
		yaml_string(str_trim(str_fmt("Exported from %s", *host_name(host) ? host_name(host) : "a host"))));
	profile_write(out, draft->keys, merge_finish(draft), 0);
	if (left_out.n)
		buf_add(out, "\n# Left out, since they are not tuned here or no one value describes them:\n");
	VEC_EACH(setting, left_out)
		buf_fmt(out, "#   %s\n", setting);
	VEC_EACH(problem, unread)
		buf_fmt(out, "%s\n", yaml_comment(problem));
	return unread;
}
