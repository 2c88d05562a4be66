#include "inventory/survey.h"
#include "engine/engine.h"
#include "profile/value.h"
#include "util/number.h"

struct entry *survey_subject(const struct key *key, const char *name, const char *member)
{
	static const struct source nowhere = { "survey", "" };
	struct entry subject = { .key = key, .setting = key->pattern, .origin.source = &nowhere };
	const char *star = strchr(key->pattern, '*'), *ignored;

	if (star) {
		subject.name = strstr(star, "*.*") ? name : key->name->parse(key, name, &ignored);
		subject.member = member ? key->member->parse(key, member, &ignored) : NULL;
		subject.setting = str_fmt("%s%s%s%s", str_until(key->pattern, "*"), name,
					  strstr(star, "*.*") ? "" : str_until(star + 1, "*"), str_or(member, ""));
	}
	return star && (!subject.name || (member && !subject.member)) ? NULL : mem_copy(&subject, sizeof(subject));
}

struct entries survey_subjects(struct host *host)
{
	struct entries subjects = { 0 };

	VEC_EACH(key, settings_keys()) {
		const struct survey *survey = &setting_of(key)->survey;
		struct strv names = survey->members ? survey->members(host, key) :
				    survey->names   ? survey->names(host) :
						      strv_from(WORDS(""));

		VEC_EACH(name, names) {
			struct entry *subject =
				survey->way == SURVEY_NONE ? NULL :
				key->member ? survey_subject(key, str_until(name, "."), strchr(name, '.') + 1) :
					      survey_subject(key, name, NULL);

			if (subject)
				VEC_PUSH(subjects, subject);
		}
	}
	return subjects;
}

struct entry *survey_entry(const struct entry *subject, const char *value)
{
	struct entry *entry = subject && value ? mem_copy(subject, sizeof(*subject)) : NULL;

	if (!entry ||
	    value_parse(&(struct ynode){ .origin = entry->origin, .text = value }, entry, NEW(struct error)) < 0)
		return NULL;
	if (entry->key->type->list == LIST_ACCUMULATES)
		entry->name = entry->constraint.one_of.at[0];
	return entry;
}

struct sightings survey_look(struct host *host, const struct entry *subject)
{
	const char *const *samples = setting_of(subject->key)->survey.values;
	struct entry *entry = survey_entry(subject, samples ? samples[0] : NULL);
	struct profile *profile = NEW(struct profile);
	struct sightings sightings = { 0 };

	if (!entry)
		return sightings;
	VEC_PUSH(profile->entries, entry);
	settings_look_ahead(host, profile, (struct strv){ 0 });
	VEC_EACH(claim, setting_expand(host, profile, entry, NEW(struct map))) {
		struct finding finding = claim_judge(host, claim, resource_read(host, &claim->resource));

		if (finding.verdict != VERDICT_SKIPPED)
			VEC_PUSH(sightings, { claim, finding });
	}
	return sightings;
}

struct outcome survey_verify(struct host *host, struct entries entries)
{
	struct outcome outcome = { .command = COMMAND_VERIFY };

	engine_verify(host, &(struct profile){ .name = "survey", .entries = entries }, &(struct request){ 0 }, &outcome,
		      NEW(struct error));
	return outcome;
}

/* Whether some item is ok, and the others are skipped. */
static bool passes(struct host *host, struct entry *entry)
{
	struct outcome outcome = survey_verify(host, (struct entries){ &entry, 1 });
	size_t ok = outcome_count(&outcome, STATUS_OK);

	return ok > 0 && ok + outcome_count(&outcome, STATUS_SKIPPED) == outcome.items.n;
}

/* Returns the value that all targets share or, for a floor, the lowest of them; or NULL. */
static const char *common_value(struct sightings sightings, bool floor)
{
	const char *common = NULL;

	VEC_FOREACH(sighting, sightings) {
		const struct entry *entry = sighting->claim->entry;
		const char *value = str_or(floor ? sighting->finding.floor : NULL, sighting->finding.found);

		/* Skip an exception that apply would leave alone, such as one user's own limit. */
		if (entry->enforce && !sighting->claim->enforce)
			continue;
		if (!survey_entry(entry, value) || (common && !floor && !streq(common, value)))
			return NULL;
		if (!common || number_or(value, UNLIMITED) < number_or(common, UNLIMITED))
			common = value;
	}
	return common;
}

const char *survey_value(struct host *host, const struct entry *subject, struct sightings sightings,
			 const char **ret_detail)
{
	const struct survey *survey = &setting_of(subject->key)->survey;
	uint64_t sum = 0;

	VEC_FOREACH(sighting, sightings) {
		if (sighting->finding.verdict == VERDICT_UNKNOWN)
			return NULL;
		sum += number_or(sighting->finding.state, 0);
	}
	if (sightings.n == 0)
		return NULL;
	if (survey->way == SURVEY_SUM)
		return number_format(sum);
	if (survey->way == SURVEY_OWN)
		return survey->find(host, ret_detail);
	if (survey->way != SURVEY_PASSING)
		return common_value(sightings, survey->way == SURVEY_FLOOR);
	FOREACH_WORD(value, survey->values)
		if (passes(host, survey_entry(subject, value)))
			return value;
	return NULL;
}
