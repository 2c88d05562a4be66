#include "enforce/judge.h"
#include "enforce/standing.h"
#include "host/fs/fs.h"
#include "image/image.h"
#include "resources/kinds.h"
#include "rivals/rivals.h"

static void report_surroundings(struct host *host, const struct profile *profile, const struct request *request,
				struct outcome *outcome)
{
	if (!host_has(host, HAS_BOOTED) && request->only.n == 0)
		image_report(host, profile, outcome);
	rivals_report(host, profile, request->only, outcome);
}

/* Bare plan is of what bare apply would do. */
static int profile_to_plan(struct standing *standing, const char *reference, struct profile *ret, struct error *error)
{
	if (reference)
		return standing_resolve(standing, standing->host, reference, ret, error);
	if (standing_is_rolled_back(standing))
		standing_warn_of_rollback(standing);
	return standing_chosen(standing, ret, error);
}

int enforce_plan(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		 struct error *error)
{
	struct standing standing = standing_read(host, outcome);
	struct request request = *given;
	struct profile profile;

	if (profile_to_plan(&standing, reference, &profile, error) < 0)
		return -1;
	outcome_set_profile(outcome, &profile);
	if (reference)
		request.configured = standing_held(&standing);
	if (engine_plan(host, &profile, &request, outcome, error) < 0)
		return -1;
	standing_leave_to_boot(&standing, &request);
	report_surroundings(host, &profile, &request, outcome);
	return 0;
}

static bool enforces_anything(const struct profile *profile)
{
	VEC_EACH(entry, profile->entries)
		if (entry->enforce)
			return true;
	return false;
}

/* What is on disk outlives the boot, so a limit or a boot argument that has left the profile is still in force. */
static void warn_of_leftovers(struct standing *standing, const struct profile *profile, struct strv only)
{
	bool is_the_files = profile->is_configured && !standing->holding.rolled_back_from;

	VEC_FOREACH(remark, standing->holding.on_disk) {
		const struct entry *entry = profile_find(profile, remark->setting);
		const char *title = NULL;
		/* A list that stays may have lost an entry. */
		bool stays = entry && (entry->key->type->list != LIST_ACCUMULATES || !is_the_files);

		if ((remark->count && !is_the_files) || !setting_is_selected(only, remark->setting) || stays ||
		    map_get(&standing->outcome->contacts, remark->text))
			continue;
		if ((is_the_files || enforces_anything(profile)))
			title = leftover_title(standing->host, remark->setting, remark->text);
		if (title)
			outcome_warn(standing->outcome, LEFT_THE_PROFILE, title);
	}
}

static void warn_of_what_is_not_held(struct standing *standing, const struct profile *profile)
{
	const struct holding *holding = &standing->holding;
	struct outcome *outcome = standing->outcome;
	const char *pause =
		host_has(standing->host, HAS_BOOTED) && standing_is_enabled(standing) ? standing_pause(standing) : NULL;
	struct strv aside = { 0 };

	outcome->circumstances.is_paused = pause;
	if (pause)
		outcome_warn(outcome, holding->paused ? PAUSED : "refreshes are paused, since %s", pause);
	if (holding->paused || holding->mode == REFRESH_OFF || (!profile->is_configured && !profile->generation))
		return;
	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_DRIFT && item->enforced && !holding_holds(holding, item->setting) &&
		    !strv_contains(holding->staged, item->setting))
			strv_add_once(&aside, item->setting);
	if (aside.n > 0)
		outcome_warn(outcome, "set aside, so refreshes do not put it right: %s; `hosttune apply` does",
			     strv_join(aside, ", "));
}

int enforce_verify(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		   struct error *error)
{
	struct standing standing = standing_read(host, outcome);
	struct request request = *given;
	struct profile profile;

	if (standing_resolve(&standing, host, reference, &profile, error) < 0)
		return -1;
	outcome_set_profile(outcome, &profile);
	if (profile.generation && profile.generation == standing.holding.generation)
		request.staged = standing.holding.staged;
	if (engine_verify(host, &profile, &request, outcome, error) < 0)
		return -1;

	if (profile.is_configured && standing.holding.rolled_back_from &&
	    streq(standing.holding.rolled_back_from, profile_own_digest(&profile)))
		standing_warn_of_rollback(&standing);
	warn_of_what_is_not_held(&standing, &profile);
	if (standing_note_trials(&standing)) {
		outcome->circumstances.is_paused = standing_is_enabled(&standing);
		outcome_warn(outcome, TRIAL_IS_RUNNING ", so refreshes are paused, and drift may be the trial's");
	}
	standing_leave_to_boot(&standing, &request);
	warn_of_leftovers(&standing, &profile, request.only);
	report_surroundings(host, &profile, &request, outcome);
	return 0;
}
