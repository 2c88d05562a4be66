/*
 * Plan and verify, with what they report beyond the engine's items: refreshes, rivals, and whether an image will boot
 * tuned.
 */
#include <inttypes.h>

#include "enforce/boot_try.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"
#include "enforce/last_boot.h"
#include "enforce/next_boot.h"
#include "enforce/set_aside.h"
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
	last_boot_judge_checks(&standing);
	/*
	 * A new generation counts as a change even if no value differs. Configuration management applies only if the
	 * plan has a change, and until then refreshes hold the old settings.
	 */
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
	if (pause && is_own_profile)
		outcome_warn(outcome, holding->pause ? PAUSED : "drift is not being corrected, since %s", pause);
	if (standing_note_trials(standing)) {
		outcome->circumstances.is_paused = standing_is_enabled(standing);
		outcome_warn(outcome,
			     TRIAL_IS_RUNNING ", so any drift may be its doing, and is not corrected meanwhile");
	}
	if (holding->mode == REFRESH_OFF || !is_own_profile)
		return;
	VEC_FOREACH(item, outcome->items)
		if (item->status == STATUS_DRIFT && item->enforced &&
		    holding_leaves(holding, item->setting) == LEAVING_SET_ASIDE)
			strv_add_once(&aside, item->setting);
	if (aside.n > 0)
		outcome_warn(outcome, "%s", set_aside_in_words(aside));
}

/* Returns the sections in "only" under which the profile has a setting. */
static struct strv sections_in(const struct profile *profile, struct strv only)
{
	struct strv found = { 0 };

	VEC_EACH(section, only)
		VEC_EACH(entry, profile->entries)
			if (setting_is_under(entry->setting, section))
				strv_add_once(&found, section);
	return found;
}

/* Profiles that include the same file yield the same items, which are to be reported once. */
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
	last_boot_judge_checks(standing);
	report_surroundings(standing->host, profile, request.only, standing->outcome);
	return 0;
}

struct item enforce_unusable_profile(enum status status, const struct error *error, const char *otherwise)
{
	const char *why = str_also(origin_format(error->origin), str_or(error->message, otherwise));

	return (struct item){ .setting = "boot.profile",
			      .target = PROFILE_CONFIGURED,
			      .status = status,
			      .want = "in force",
			      .found = status == STATUS_DRIFT ? "not applied" : NULL,
			      .enforced = true,
			      .label = origin_format(error->origin),
			      .message = why,
			      .own = NEW_FROM(struct diagnosis, IMPACT_SLOWS, REMEDY_EDIT,
					      str_fmt("cannot be used: %s", why),
					      "fix it, and check it with: hosttune validate", "the configured profile"),
			      .gpu = -1 };
}

/* Whether the operator has reverted or disabled the tuning, and left nothing that would put it back. */
static bool is_given_up(struct standing *standing)
{
	struct history history = { 0 };

	if (!standing->holding.pause || standing_is_enabled(standing) ||
	    history_load(standing->host, &history, NEW(struct error)) < 0 || history.runs.n == 0)
		return false;
	return str_in(history.runs.at[history.runs.n - 1].command,
		      WORDS(command_name(COMMAND_REVERT), command_name(COMMAND_DISABLE)));
}

/*
 * When verified beside other profiles, @current is the generation in force and never the files. A problem with it
 * becomes an item in "trouble", so that the other profiles are still judged. Returns whether there is a profile to
 * judge.
 */
static bool choose_current(struct standing *standing, struct profile *ret, struct outcome *trouble)
{
	const struct holding *holding = &standing->holding;
	struct error error = { 0 };

	if (holding->generation && !standing->problem && is_given_up(standing)) {
		outcome_warn(standing->outcome,
			     "generation %u was not judged, since the host is not enabled and its last run was a "
			     "revert or a disable",
			     holding->generation);
	} else if (holding->generation || standing->problem) {
		if (choose_profile(standing, "@current", PURPOSE_COMMAND, ret, &error) == 0)
			return true;
		VEC_PUSH(trouble->items, enforce_unusable_profile(STATUS_UNKNOWN, &error, NULL));
	} else if (holding->unit_has_run && !holding->pause) {
		VEC_PUSH(trouble->items,
			 enforce_unusable_profile(STATUS_DRIFT, &standing_files(standing, 0)->error,
						  "this boot could not apply it; run `hosttune apply`"));
	} else if (profile_files_exist(standing->host)) {
		outcome_warn(standing->outcome, "no generation is in force, so the configured profile was not judged");
	}
	return false;
}

/*
 * A site may change one of health's checks in its own profile. When the two are verified together, the site's version
 * replaces health's.
 */
static void overrule_health(struct profile *health, const struct profile *own)
{
	struct entries entries = { 0 };
	struct map keys = { 0 };

	VEC_EACH(entry, health->entries) {
		map_add(&keys, entry->key->pattern);
		if (!profile_find(own, entry->setting) && !strv_contains(own->withdrawn, entry->setting))
			VEC_PUSH(entries, entry);
	}
	VEC_EACH(entry, own->entries)
		if (entry_only_checks(entry) && map_get(&keys, entry->key->pattern))
			VEC_PUSH(entries, entry);
	health->entries = entries;
}

/* Returns whether the items from index "first" on have passed. */
static enum truth have_passed(struct outcome part, size_t first)
{
	enum exit_code code;

	part.items.at += first;
	part.items.n -= first;
	code = outcome_exit_code(&part);
	return code == EXIT_OK ? TRUTH_YES : code == EXIT_DRIFT ? TRUTH_NO : TRUTH_UNKNOWN;
}

int enforce_verify(struct host *host, struct strv references, const struct request *given, struct outcome *outcome,
		   enum truth *ret_healthy, struct error *error)
{
	struct outcome trouble = { 0 };
	struct standing standing = standing_read(host, outcome);
	struct strv names = { 0 }, digests = { 0 };
	struct profiles profiles = { 0 };
	struct profile all = { 0 }, *health = NULL;
	bool is_own_profile = false;

	for (size_t i = 0; i < MAX(references.n, 1); i++) {
		const char *reference = references.n ? references.at[i] : NULL;
		struct profile *profile = NEW(struct profile);

		if (references.n > 1 && streq(reference, "@current") && host_has(host, HAS_BOOTED)) {
			if (!choose_current(&standing, profile, &trouble))
				continue;
		} else if (choose_profile(&standing, reference, given->purpose, profile, error) < 0) {
			return -1;
		}
		if (streq(reference, PROFILE_HEALTH))
			health = profile;
		outcome_set_profile(outcome, profile);
		VEC_PUSH(profiles, profile);
		VEC_PUSH(names, profile->name);
		VEC_PUSH(digests, outcome->circumstances.digest);
		VEC_EACH(entry, profile->entries)
			VEC_PUSH(all.entries, entry);
		is_own_profile |= profile->is_configured || profile->generation;
	}
	VEC_EACH(profile, profiles)
		if (health && profile != health)
			overrule_health(health, profile);
	all.name = outcome->profile = strv_join(names, ", ");
	if (engine_check_selection(&all, given->only, error) < 0)
		return -1;
	VEC_EACH(profile, profiles) {
		size_t first = outcome->items.n;

		if (verify_one(&standing, profile, given, error) < 0)
			return -1;
		if (profile == health)
			*ret_healthy = have_passed(*outcome, first);
	}
	VEC_FOREACH(item, trouble.items)
		VEC_PUSH(outcome->items, *item);
	if (profiles.n > 1) {
		outcome->circumstances.digest = str_fmt("%016" PRIx64, str_hash(strv_join(digests, " ")));
		drop_repeated_items(outcome);
	}
	if (references.n == 0 || strv_contains(references, NULL))
		warn_if_rolled_back(&standing);
	warn_of_what_is_not_held(&standing, is_own_profile);
	return 0;
}
