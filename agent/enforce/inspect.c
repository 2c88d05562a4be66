#include <inttypes.h>

#include "enforce/boot_try.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"
#include "enforce/next_boot.h"
#include "image/image.h"
#include "rivals/rivals.h"

static void report_surroundings(struct host *host, const struct profile *profile, struct strv only,
				struct outcome *outcome)
{
	if (!host_has(host, HAS_BOOTED) && only.n == 0)
		image_report(host, profile, outcome);
	rivals_report(host, profile, only, outcome);
}

int enforce_plan(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		 struct error *error)
{
	struct standing standing = standing_read(host, outcome);
	struct request request = *given;
	const struct profile *successor;
	struct profile profile;

	if (choose_profile(&standing, reference, request.purpose, &profile, error) < 0)
		return -1;
	if (!reference)
		warn_if_rolled_back(&standing);
	outcome_set_profile(outcome, &profile);
	successor = choose_successor(&standing, &profile, &request);
	if (successor)
		profile.conditional = successor->conditional;
	request.next_boot = next_boot_of(&standing, successor && successor->is_configured ? successor : NULL);
	boot_try_set_terms(host, &profile, &request, false);
	if (engine_plan(host, &profile, &request, outcome, error) < 0)
		return -1;
	/* Configuration management applies only if the plan has a change, and until then the old settings are held. */
	outcome->changed |= successor && standing.holding.generation && !standing_holds(&standing, successor);
	report_surroundings(host, &profile, request.only, outcome);
	return 0;
}

static void warn_of_what_is_not_held(struct standing *standing, bool is_own_profile)
{
	const struct holding *holding = &standing->holding;
	struct outcome *outcome = standing->outcome;
	const char *pause =
		host_has(standing->host, HAS_BOOTED) && standing_is_enabled(standing) ? standing_pause(standing) : NULL;
	struct strv aside = { 0 };

	outcome->circumstances.is_paused = pause;
	if (pause)
		outcome_warn(outcome, holding->pause ? PAUSED : "refreshes are paused, since %s", pause);
	if (standing_note_trials(standing)) {
		outcome->circumstances.is_paused = standing_is_enabled(standing);
		outcome_warn(outcome, TRIAL_IS_RUNNING ", so refreshes are paused, and drift may be the trial's");
	}
	if (holding->mode == REFRESH_OFF || !is_own_profile)
		return;
	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_DRIFT && item->enforced &&
		    holding_leaves(holding, item->setting) == LEAVING_SET_ASIDE)
			strv_add_once(&aside, item->setting);
	if (aside.n > 0)
		outcome_warn(outcome, "set aside, so it stays as it is until you run `hosttune apply`: %s",
			     strv_join(aside, ", "));
}

/* Those of the sections that have a setting of the profile. */
static struct strv sections_in(const struct profile *profile, struct strv only)
{
	struct strv found = { 0 };

	VEC_EACH(section, only)
		VEC_EACH(entry, profile->entries)
			if (setting_is_under(entry->setting, section))
				strv_add_once(&found, section);
	return found;
}

/* Profiles that share an include share its items. */
static void drop_repeated_items(struct outcome *outcome)
{
	struct map seen = { 0 };
	size_t kept = 0;

	VEC_FOREACH(item, outcome->items)
		if (map_add(&seen, str_fmt("%s\n%s\n%s\n%u %d", item_title(item), str_or(item->want, ""),
					   str_or(item->source, ""), item->status, item->warn_only)))
			outcome->items.at[kept++] = *item;
	outcome->items.n = kept;
}

static int verify_one(struct standing *standing, const struct profile *profile, const struct request *given,
		      struct error *error)
{
	struct request request = *given;

	request.only = sections_in(profile, given->only);
	if (given->only.n > 0 && request.only.n == 0)
		return 0;
	if (profile->generation && profile->generation == standing->holding.generation)
		request.staged = holding_left_alone(&standing->holding, LEAVING_STAGED);
	request.next_boot = next_boot_of(standing, NULL);
	boot_try_set_terms(standing->host, profile, &request, false);
	if (engine_verify(standing->host, profile, &request, standing->outcome, error) < 0)
		return -1;
	report_surroundings(standing->host, profile, request.only, standing->outcome);
	return 0;
}

int enforce_verify(struct host *host, struct strv references, const struct request *given, struct outcome *outcome,
		   struct error *error)
{
	struct standing standing = standing_read(host, outcome);
	struct strv names = { 0 }, digests = { 0 };
	struct profiles profiles = { 0 };
	struct profile all = { 0 };
	bool is_own_profile = false;

	for (size_t i = 0; i < MAX(references.n, 1); i++) {
		struct profile *profile = NEW(struct profile);

		if (choose_profile(&standing, references.n ? references.at[i] : NULL, given->purpose, profile, error) <
		    0)
			return -1;
		outcome_set_profile(outcome, profile);
		VEC_PUSH(profiles, profile);
		VEC_PUSH(names, profile->name);
		VEC_PUSH(digests, outcome->circumstances.digest);
		VEC_EACH(entry, profile->entries)
			VEC_PUSH(all.entries, entry);
		is_own_profile |= profile->is_configured || profile->generation;
	}
	all.name = outcome->profile = strv_join(names, ", ");
	if (engine_check_selection(&all, given->only, error) < 0)
		return -1;
	VEC_EACH(profile, profiles)
		if (verify_one(&standing, profile, given, error) < 0)
			return -1;
	if (profiles.n > 1) {
		outcome->circumstances.digest = str_fmt("%016" PRIx64, str_hash(strv_join(digests, " ")));
		drop_repeated_items(outcome);
	}
	if (references.n == 0)
		warn_if_rolled_back(&standing);
	warn_of_what_is_not_held(&standing, is_own_profile);
	return 0;
}
