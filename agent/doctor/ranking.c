#include "doctor/ranking.h"

#include "util/cpuset.h"

#define MAX_PER_SETTING 3

/* A group is the items that one complaint stands for. */
struct group {
	enum concern concern;
	struct diagnosis diagnosis;
	const struct item *first;
	struct strv subjects, addresses, settings;
	struct cpuset gpus;
	bool beyond_gpus, values_vary, wants_vary;
	enum {
		ABOUT_TARGETS, /* the items' targets have the same problem */
		ABOUT_VALUES,  /* apply would write the items' values, or has written them */
		ABOUT_UNREAD,
	} about;
};

VEC_NAMED(groups, struct group *);

static bool is_wrong(const struct item *item)
{
	return item->status != STATUS_OK && item->status != STATUS_SKIPPED;
}

static const char *difference(const struct item *item)
{
	if (str_is_empty(item->found))
		return str_fmt("is not as the profile asks%s%s", item->message ? ": " : "", str_or(item->message, ""));
	return str_fmt("is %s, not %s", item->found, item->want);
}

/* Fills in the subject, the problem and the fix, where the row and the finding have left them out. */
static struct diagnosis in_words(const struct item *item, struct diagnosis diagnosis, const char *device)
{
	bool has_own_problem = item->own && item->own->problem;

	if (!diagnosis.problem && device) {
		diagnosis.problem = str_fmt("differs from the profile: %s %s", item->setting, difference(item));
	} else if (!diagnosis.problem) {
		diagnosis.subject = item->noun ? item->setting : item_title(item);
		diagnosis.problem = difference(item);
	} else if (!has_own_problem && !str_is_empty(item->found)) {
		diagnosis.problem = str_fmt("%s (%s)", diagnosis.problem, item->found);
	}
	if (!diagnosis.subject)
		diagnosis.subject = str_or(device, *item->target ? item_target(item) : "this host");
	if (!diagnosis.fix && item->source)
		diagnosis.fix = str_fmt("change it yourself, since %s only checks it", item->source);
	return diagnosis;
}

/* Returns a new group for the item, and its key. Items with the same key belong in one group. */
static struct group group_for(const struct item *item, const struct examination *examination, const char **ret_key)
{
	const char *apply = examination->apply, *address = item_address(item);
	struct diagnosis diagnosis = item_diagnosis(item);
	struct group group = { diagnosis.impact == IMPACT_BREAKS ? CONCERN_BREAKS :
			       diagnosis.impact == IMPACT_SLOWS  ? CONCERN_SLOWS :
								   CONCERN_ADVICE,
			       diagnosis, item };

	if (item->status == STATUS_UNKNOWN || item->needs_root) {
		group = (struct group){ CONCERN_UNKNOWN, .first = item, .about = ABOUT_UNREAD };
		*ret_key = item->needs_root ? "root" : str_fmt("unread %s", str_or(item->message, ""));
	} else if (item->action || diagnosis.remedy == REMEDY_APPLY) {
		group.about = ABOUT_VALUES;
		group.diagnosis.fix =
			streq(item->action, "reload") ? "sudo systemctl daemon-reload" :
			item->action                  ? NULL :
			item->withheld ? str_fmt("once no job runs, since %s: %s --disruptive", item->withheld, apply) :
					 apply;
		*ret_key = str_fmt("values %u %d %s", group.concern, !item->withheld,
				   str_or(item->action, group.diagnosis.fix));
	} else {
		group.concern = item_is_doubtful(item) ? CONCERN_ADVICE : group.concern;
		group.diagnosis = in_words(item, diagnosis, address ? map_get(&examination->devices, address) : NULL);
		*ret_key = str_fmt("targets %u %s\n%s", group.concern, group.diagnosis.problem,
				   str_or(group.diagnosis.fix, ""));
	}
	return group;
}

/*
 * Settings that are only advice get no line of their own if a group that slows jobs has the same fix. Returns whether
 * it added the advice's settings to such a group.
 */
static bool joins_slower(const struct group *advice, struct groups tuning)
{
	VEC_EACH(group, tuning) {
		if (advice->concern != CONCERN_ADVICE || group->concern != CONCERN_SLOWS || advice->first->action ||
		    !streq(group->diagnosis.fix, advice->diagnosis.fix))
			continue;
		VEC_EACH(setting, advice->settings)
			strv_add_once(&group->settings, setting);
		return true;
	}
	return false;
}

static struct groups group_items(const struct examination *examination)
{
	struct map by_key = { 0 };
	struct groups groups = { 0 }, tuning = { 0 };

	VEC_EACH(item, examination->causes) {
		struct group own, *group;
		const char *key;

		own = group_for(item, examination, &key);
		group = MAP_ENSURE(&by_key, key, own);
		if (group->first == item && group->about == ABOUT_VALUES)
			VEC_PUSH(tuning, group);
		else if (group->first == item)
			VEC_PUSH(groups, group);
		strv_add_once(&group->settings, item->setting);
		group->wants_vary |= !streq(item->want, group->first->want);
		group->values_vary |= !streq(item->found, group->first->found) || group->wants_vary;
		if (group->about != ABOUT_TARGETS)
			continue;
		strv_add_once(&group->subjects, own.diagnosis.subject);
		if (item_address(item))
			strv_add_once(&group->addresses, item_address(item));
		group->beyond_gpus |= item->gpu < 0 || !item_address(item) ||
				      !streq(own.diagnosis.subject, map_get(&examination->devices, item_address(item)));
		if (item->gpu >= 0)
			cpuset_add(&group->gpus, (unsigned)item->gpu);
	}
	/* Within a concern, what is broken comes before what is only untuned. */
	VEC_EACH(group, tuning)
		if (!joins_slower(group, tuning))
			VEC_PUSH(groups, group);
	return groups;
}

static const char *sentence_of_targets(const struct group *group)
{
	if (group->subjects.n == 1)
		return str_fmt("%s %s", group->subjects.at[0], group->diagnosis.problem);
	return str_fmt("each of %s %s",
		       group->beyond_gpus ? strv_some(group->subjects) : str_fmt("GPUs %s", cpuset_format(group->gpus)),
		       group->diagnosis.problem);
}

static const char *sentence_of_values(const struct group *group)
{
	const char *settings = strv_some(group->settings);
	const struct item *item = group->first;

	if (item->action && !item->withheld)
		return str_fmt("%s %s written, but not yet in effect", settings, group->settings.n > 1 ? "are" : "is");
	if (group->settings.n > 1)
		return str_fmt("%zu settings differ from the profile: %s", group->settings.n, settings);
	return str_fmt("%s %s", settings,
		       !group->values_vary ? difference(item) :
		       group->wants_vary   ? "differs from the profile" :
					     str_fmt("differs from the profile, which asks for %s", item->want));
}

static struct complaint complaint_of(const struct group *group)
{
	const struct item *item = group->first;

	if (group->about == ABOUT_TARGETS)
		return (struct complaint){ sentence_of_targets(group),
					   group->diagnosis.takes_addresses ?
						   str_fmt("%s %s", group->diagnosis.fix,
							   strv_join(group->addresses, ",")) :
						   group->diagnosis.fix };
	if (group->about == ABOUT_VALUES)
		return (struct complaint){ sentence_of_values(group), group->diagnosis.fix,
					   group->diagnosis.fix ? NULL : item };
	if (item->needs_root)
		return (struct complaint){ str_fmt("only root can check %s", strv_some(group->settings)),
					   "run this again with sudo" };
	return (struct complaint){ str_fmt("%s (for %s)", str_or(item->message, "it cannot be read"),
					   strv_some(group->settings)) };
}

static void add_concern(struct complaints *complaints, struct groups groups, enum concern concern, bool whole)
{
	struct map counts = { 0 };
	size_t left_out = 0;

	VEC_EACH(group, groups) {
		if (group->concern != concern)
			continue;
		if (++*MAP_ENSURE(&counts, group->about == ABOUT_UNREAD ? "" : group->first->setting, (size_t)0) >
			    MAX_PER_SETTING &&
		    !whole && !group->first->needs_root)
			left_out++;
		else
			VEC_PUSH(*complaints, complaint_of(group));
	}
	if (left_out > 0)
		VEC_PUSH(*complaints, { str_fmt("and %zu more like these, which -v lists", left_out) });
}

static void add_warnings(struct complaints *advice, const struct outcome *outcome)
{
	struct map told = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (item_is_doubtful(item) ||
		    (item->status == STATUS_UNKNOWN && streq(item->warning, item->message) && item->warning))
			map_add(&told, item->warning);
	VEC_EACH(warning, outcome->warnings)
		if (!map_get(&told, warning))
			VEC_PUSH(*advice, { warning });
}

static void count_settings(const struct outcome *outcome, struct ranking *ranking)
{
	struct map counted = { 0 };

	VEC_FOREACH(item, outcome->items)
		if (is_wrong(item))
			map_add(&counted, item->setting);
	VEC_FOREACH(item, outcome->items)
		ranking->passed += item->status == STATUS_OK && map_add(&counted, item->setting);
	VEC_FOREACH(item, outcome->items)
		ranking->offline += item->reason == REASON_OFFLINE && map_add(&counted, item->setting);
	VEC_FOREACH(item, outcome->items)
		ranking->absent += map_add(&counted, item->setting);
}

struct ranking ranking_of(const struct outcome *outcome, const struct examination *examination, bool whole)
{
	struct groups groups = group_items(examination);
	struct ranking ranking = { 0 };

	for (enum concern concern = 0; concern < N_CONCERNS; concern++)
		add_concern(&ranking.complaints[concern], groups, concern, whole);
	add_warnings(&ranking.complaints[CONCERN_ADVICE], outcome);
	count_settings(outcome, &ranking);
	return ranking;
}
