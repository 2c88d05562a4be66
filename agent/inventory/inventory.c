#include "inventory/inventory.h"
#include "host/system/facts.h"
#include "inventory/platform.h"
#include "inventory/survey.h"
#include "profile/writer.h"

/* Once it has used this much memory, the inventory drops the host's cached lookups. They are repeated if needed. */
#define MOST_SCRATCH_BYTES ((size_t)12 << 20)

/*
 * Returns whether the target is new for the subject's key. A target can come up twice, since selectors overlap, and a
 * PCIe port lies above several devices.
 */
static bool is_first_sight(json_t *seen, const struct entry *subject, const char *target)
{
	const char *key = str_fmt("%s %s %s", subject->key->pattern, strrchr(subject->setting, '.'), target);

	return !json_object_get(seen, key) && json_object_set_new_nocheck(seen, key, json_true()) == 0;
}

static const char *whole_value(struct host *host, const struct entry *subject, struct sightings sightings)
{
	const struct survey *survey = &setting_of(subject->key)->survey;
	struct strv values = survey->written ? survey->written(host, subject->setting) : (struct strv){ 0 };
	const char *detail = NULL, *value = survey_value(host, subject, sightings, &detail);

	if (!value && survey->otherwise)
		return survey->otherwise(host, subject);
	if (values.n == 0)
		return value && detail ? str_fmt("%s (%s)", value, detail) : value;
	for (size_t i = 0; i < values.n; i++)
		values.at[i] = yaml_string(values.at[i]);
	return subject->key->type->list == LIST_ACCUMULATES ? str_fmt("[%s]", strv_join(values, ", ")) : values.at[0];
}

static void add_subject(json_t *inventory, struct host *host, const struct entry *subject, json_t *seen)
{
	const struct survey *survey = &setting_of(subject->key)->survey;
	enum presence presence = survey->optional ? IF_PRESENT : ALWAYS_THERE;
	struct sightings sightings = survey_look(host, subject);
	const char *setting = subject->setting;

	if (survey->as_a_whole)
		inventory_add(inventory, presence, setting, "", whole_value(host, subject, sightings));
	/* Without this, what could not be read would be taken for absent. */
	if (host->fault)
		inventory_note(inventory, "unknown", setting);
	VEC_FOREACH(sighting, sightings) {
		const char *target = sighting->claim->target, *found = sighting->finding.found;

		if (sighting->finding.verdict == VERDICT_UNKNOWN)
			inventory_unknown(inventory, setting, sighting->finding.message);
		if (survey->as_a_whole || sighting->finding.secret ||
		    (survey->optional && *target && !is_first_sight(seen, subject, target)))
			continue;
		inventory_add(inventory, presence, setting, target,
			      survey->steady ? survey->steady(host, target, found) : found);
	}
}

static void end_step(json_t *inventory, struct host *host, struct host_mark mark)
{
	if (host->fault)
		inventory_note(inventory, "unread", host_take_fault(host));
	if (mem_used_since(mark.memory) > MOST_SCRATCH_BYTES)
		host_release(host, mark);
}

json_t *inventory_take(struct host *host)
{
	json_t *inventory = inventory_new(host_name(host), facts_get(host, "product"));
	struct entries subjects = survey_subjects(host);
	CLEANUP_JSON json_t *seen = json_object();
	struct host_mark mark = host_mark(host);

	inventory_add_platform(inventory, host);
	end_step(inventory, host, mark);
	inventory_add_sysctls(inventory, host);
	end_step(inventory, host, mark);
	VEC_EACH(subject, subjects) {
		if (!setting_of(subject->key)->survey.not_compared)
			add_subject(inventory, host, subject, seen);
		end_step(inventory, host, mark);
	}
	inventory_pack(inventory);
	host_release(host, mark);
	return inventory;
}
