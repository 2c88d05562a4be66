#include "inventory/inventory.h"
#include "host/system/facts.h"
#include "inventory/platform.h"
#include "inventory/survey.h"

/* Past this, what has been looked up is dropped, to be looked up again if it is needed. */
#define MOST_SCRATCH_BYTES ((size_t)12 << 20)

/* Selectors overlap, and a port lies above several devices. Returns whether the target is new for that key. */
static bool is_first_sight(json_t *seen, const struct subject *subject, const char *target)
{
	const char *key = str_fmt("%s %s %s", subject->row->key.pattern, strrchr(subject->setting, '.'), target);

	return !json_object_get(seen, key) && json_object_set_new_nocheck(seen, key, json_true()) == 0;
}

static void add_subject(json_t *inventory, struct host *host, const struct subject *subject, json_t *seen)
{
	const struct survey *survey = &subject->row->survey;
	struct sighting sighting = survey_look(host, subject);
	const char *setting = subject->setting, *whole = survey->as_a_whole ? sighting.value : NULL;
	enum presence presence = survey->optional ? IF_PRESENT : ALWAYS_THERE;

	if (whole && sighting.detail)
		whole = str_fmt("%s (%s)", whole, sighting.detail);
	inventory_add(inventory, presence, setting, "", whole);
	VEC_FOREACH(item, sighting.look.items) {
		if (item->status == STATUS_UNKNOWN) {
			inventory_note(inventory, "unknown", setting);
			inventory_note(inventory, "unread", str_fmt("%s is not compared: %s", setting, item->message));
		}
		if (survey->as_a_whole || item->status == STATUS_SKIPPED || item->secret ||
		    (survey->optional && *item->target && !is_first_sight(seen, subject, item->target)))
			continue;
		inventory_add(inventory, presence, setting, item->target,
			      survey->steady ? survey->steady(host, item->target, item->found) : item->found);
	}
}

struct taking {
	json_t *inventory;
	struct host *host;
	struct host_mark mark;
};

static void end_step(struct taking *taking)
{
	if (taking->host->fault)
		inventory_note(taking->inventory, "unread", host_take_fault(taking->host));
	if (mem_used_since(taking->mark.memory) > MOST_SCRATCH_BYTES)
		host_release(taking->host, taking->mark);
}

json_t *inventory_take(struct host *host)
{
	struct taking taking = { inventory_new(host_name(host), facts_get(host, "product")), host };
	struct subjects subjects = survey_subjects(host);
	CLEANUP_JSON json_t *seen = json_object();

	taking.mark = host_mark(host);
	inventory_add_platform(taking.inventory, host);
	end_step(&taking);
	inventory_add_sysctls(taking.inventory, host);
	end_step(&taking);
	VEC_FOREACH(subject, subjects) {
		if (!subject->row->survey.not_compared)
			add_subject(taking.inventory, host, subject, seen);
		end_step(&taking);
	}
	inventory_pack(taking.inventory);
	host_release(host, taking.mark);
	return taking.inventory;
}
