#include "deploy/rivals.h"

#include <fnmatch.h>

#include "settings/setting.h"

struct search {
	struct host *host;
	struct outcome *outcome;
	struct map reported;
};

static void report(struct search *search, const struct entry *entry, const struct rival *rival, const char *what)
{
	bool wins = rival->is_later || !entry->enforce;
	enum command command = search->outcome->command;

	if (!map_add(&search->reported,
		     str_fmt("%s\n%s", streq(rival->path, ANY_FILE) ? "" : entry->setting, rival->who)))
		return;
	if (search->host->mode != HOST_IMAGE || !wins || (command != COMMAND_VERIFY && command != COMMAND_PLAN)) {
		outcome_warn(search->outcome, "%s: %s %s%s", entry->setting, rival->who, what,
			     wins ? "" : "; hosttune.service runs after it");
		return;
	}
	VEC_PUSH(search->outcome->items,
		 { .setting = entry->setting,
		   .target = rival->who,
		   .status = STATUS_DRIFT,
		   .want = entry_want(entry),
		   .found = constraint_describe(&rival->value, entry->key->type->show),
		   .source = origin_format(entry->origin),
		   .warn_only = entry->warn_only,
		   .message = str_fmt("%s %s, and would win; disable it, or make it agree", rival->who, what),
		   .gpu = -1 });
}

static bool covers(const struct rival *rival, const char *path)
{
	if (rival->exceptions && !streq(path, rival->path) && map_get(rival->exceptions, path))
		return false;
	return fnmatch(rival->path, path, 0) == 0 || fnmatch(path, rival->path, 0) == 0;
}

/* Under a condition that cannot be decided, either value may be the right one. */
static bool agrees(const struct entry *entry, const struct rival *rival)
{
	const struct constraint *both[] = { &rival->value, &entry->constraint };

	return constraints_solve((struct constraints){ .at = both, .n = 2 }, NULL).n > 0 ||
	       (entry->otherwise && agrees(entry->otherwise, rival));
}

static void compare(struct search *search, const struct entry *entry, const struct rival *rival)
{
	const char *value = constraint_describe(&rival->value, NULL);

	if (!value)
		report(search, entry, rival, "may set it, by rules of its own");
	else if (!agrees(entry, rival))
		report(search, entry, rival, str_fmt("sets it to %s", value));
}

static void compare_slurm(struct search *search, const struct profile *profile, struct strv only)
{
	const struct entry *memlock = NULL;
	const char *place;

	VEC_EACH(entry, profile->entries)
		if (setting_is_selected(only, entry->setting) &&
		    ((streq(entry->name, "slurmd.service") && str_ends_with(entry->setting, ".memlock")) ||
		     (!memlock && streq(entry->setting, "limits.memlock"))))
			memlock = entry;
	place = memlock ? rivals_slurm_propagation(search->host) : NULL;
	if (place)
		report(search, memlock, &(struct rival){ .who = place, .is_later = true },
		       "gives jobs the submit host's limit (set PropagateResourceLimitsExcept=MEMLOCK)");
}

void rivals_report(struct host *host, const struct profile *profile, struct strv only, struct outcome *outcome)
{
	struct search search = { host, outcome };
	struct rivals rivals = { 0 };
	bool searched = false;

	VEC_EACH(entry, profile->entries) {
		const char *path = setting_is_selected(only, entry->setting) ? setting_file(entry) : NULL;

		if (!path)
			continue;
		if (!searched)
			rivals = rivals_find(host);
		searched = true;
		VEC_FOREACH(rival, rivals)
			if (covers(rival, path))
				compare(&search, entry, rival);
	}
	compare_slurm(&search, profile, only);

	/* A live host has shown its real state. For an image, this is all there is to go by. */
	outcome->incomplete |= host->fault && host->mode == HOST_IMAGE;
	if (host->fault)
		outcome_warn(outcome, "cannot tell what else sets these values: %s", host_take_fault(host));
}
