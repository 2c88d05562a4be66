#include "inventory/export.h"
#include "inventory/redact.h"
#include "inventory/survey.h"
#include "profile/writer.h"

struct draft {
	struct entries entries;
	struct strv left_out;
	struct strv unread, withheld; /* messages for the user */
};

/*
 * Drops the entries that the host does not pass. Selectors overlap, so a value that passes alone may fail beside the
 * others.
 */
static void drop_failing(struct host *host, struct draft *draft)
{
	for (bool dropped = true; dropped;) {
		struct entries entries = draft->entries;

		dropped = false;
		VEC_FOREACH(item, survey_verify(host, entries).items) {
			VEC_EACH(entry, entries) {
				if (!entry->key || item->status == STATUS_OK || item->status == STATUS_SKIPPED ||
				    !streq(entry->setting, item->setting))
					continue;
				VEC_PUSH(draft->left_out, entry->setting);
				entry->key = NULL;
				dropped = true;
			}
		}
		draft->entries = merge_finish(&(struct merge){ .entries = entries });
	}
}

/* Returns whether the setting takes that value. */
static bool add_value(struct draft *draft, const struct entry *subject, const char *value)
{
	struct entry *entry = survey_entry(subject, value);

	if (!entry)
		return false;
	/*
	 * Leave a credential out. If a mask were exported in its place, as in a snapshot, the mask would be applied as
	 * the password.
	 */
	if (str_matches(redact_value(entry->setting, value), WORDS(CREDENTIAL_MASK, "*[=:]" CREDENTIAL_MASK "*"))) {
		VEC_PUSH(draft->withheld,
			 str_fmt("%s: %s is left out, since it looks like a credential", entry->setting,
				 entry->key->name ? "its value" : redact_value(entry->setting, value)));
		return true;
	}
	if (setting_of(entry->key)->survey.way == SURVEY_FLOOR)
		entry->constraint = (struct constraint){ .min = entry->constraint.one_of.at[0] };
	entry->enforce &= !setting_of(entry->key)->survey.only_checked;
	VEC_PUSH(draft->entries, entry);
	return true;
}

static void add_subject(struct draft *draft, struct host *host, const struct entry *subject)
{
	const struct survey *survey = &setting_of(subject->key)->survey;
	struct strv written = survey->written ? survey->written(host, subject->setting) : (struct strv){ 0 };
	struct sightings sightings = survey_look(host, subject);
	const char *detail, *value = survey_value(host, subject, sightings, &detail), *cause = host_take_fault(host);
	const char *member = subject->member ? strrchr(subject->setting, '.') + 1 : NULL;
	bool has_it = false, is_added = false;

	VEC_FOREACH(sighting, sightings)
		if (sighting->finding.verdict == VERDICT_UNKNOWN)
			cause = str_or(cause, str_or(sighting->finding.message, "unknown"));
	if (cause) {
		VEC_PUSH(draft->unread, redact_value("", str_fmt("%s is not exported: %s", subject->setting, cause)));
		return;
	}
	VEC_EACH(own, written)
		add_value(draft, subject, own);
	VEC_FOREACH(sighting, sightings) {
		has_it |= sighting->finding.found != NULL;
		if (!value && survey->by_interface)
			is_added |= add_value(
				draft,
				survey_subject(subject->key, str_fmt("netdev=%s", sighting->claim->target), member),
				sighting->finding.found);
	}
	if (!is_added && !add_value(draft, subject, value) && has_it)
		VEC_PUSH(draft->left_out, subject->setting);
}

struct strv export_profile(struct host *host, struct strv only, struct buf *out)
{
	struct entries subjects = survey_subjects(host);
	struct draft draft = { 0 };

	if (host->fault)
		VEC_PUSH(draft.unread, host_take_fault(host));
	VEC_EACH(subject, subjects)
		if (setting_is_selected(only, subject->setting))
			add_subject(&draft, host, subject);
	drop_failing(host, &draft);

	buf_fmt(out, "version: %d\ndescription: %s\n", PROFILE_VERSION,
		yaml_string(str_trim(str_fmt("Exported from %s", *host_name(host) ? host_name(host) : "a host"))));
	profile_write(out, settings_keys(), draft.entries, 0);
	if (draft.left_out.n)
		buf_add(out, "\n# Left out, since they are not tuned here or no one value describes them:\n");
	VEC_EACH(setting, draft.left_out)
		buf_fmt(out, "#   %s\n", setting);
	VEC_EACH(sentence, draft.withheld)
		buf_fmt(out, "%s\n", yaml_comment(sentence));
	VEC_EACH(problem, draft.unread)
		buf_fmt(out, "%s\n", yaml_comment(problem));
	return draft.unread;
}
