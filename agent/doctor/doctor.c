/* Chooses the profiles that fit this host, and verifies them. */
#include "doctor/doctor.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"

/* Returns the names that the profile includes on this host, less those that an included profile includes too. */
static struct strv picks_of(const struct profile *profile)
{
	struct strv picks = { 0 }, inner = { 0 };

	VEC_FOREACH(inclusion, profile->inclusions)
		if (inclusion->applies && inclusion->from != profile->files.at[0])
			VEC_PUSH(inner, inclusion->reference->text);
	VEC_FOREACH(inclusion, profile->inclusions)
		if (inclusion->applies && !strv_contains(inner, inclusion->reference->text))
			strv_add_once(&picks, inclusion->reference->text);
	return picks;
}

static int choose_auto(struct standing *standing, struct examination *examination, struct error *error)
{
	struct profile profile;
	struct strv picks;

	if (choose_profile(standing, PROFILE_AUTO, PURPOSE_COMMAND, &profile, error) < 0)
		return -1;
	picks = picks_of(&profile);
	examination->yardstick =
		profile.entries.n == 0 ?
			"no profile is enabled, and " PROFILE_AUTO " has nothing to set here" :
			str_fmt("no profile is enabled, so judged by %s", picks.n ? strv_some(picks) : PROFILE_AUTO);
	return 0;
}

/*
 * Chooses the profile by which the host's tuning is judged, and sets *ret to its reference (NULL for the configured
 * profile). A configured profile that cannot be used becomes an item in trouble. Returns 0; 1 if there is no profile to
 * judge by; or -1 on an error.
 */
static int choose_tuning(struct host *host, const char **ret, struct outcome *trouble, struct examination *examination,
			 struct error *error)
{
	struct standing standing = standing_read(host, NEW(struct outcome));
	bool has_files = profile_files_exist(host), is_enabled = standing_is_enabled(&standing);
	struct error refusal = { 0 };
	struct profile profile;

	examination->apply = "sudo hosttune apply";
	if (has_files && choose_profile(&standing, NULL, PURPOSE_COMMAND, &profile, &refusal) == 0) {
		*ret = NULL;
		examination->yardstick =
			str_fmt("judged by %s%s", profile.name, is_enabled ? "" : ", which is not enabled");
		return 0;
	}
	if (has_files) {
		bool is_unread = refusal.code == EXIT_TROUBLE;

		VEC_PUSH(trouble->items,
			 enforce_unusable_profile(is_unread ? STATUS_UNKNOWN : STATUS_DRIFT, &refusal, NULL));
		trouble->items.at[0].needs_root = is_unread && geteuid() != 0;
		trouble->failure = is_unread ? EXIT_OK : refusal.code;
	}
	if (standing.holding.generation && (is_enabled || (has_files && !standing.holding.pause)) &&
	    choose_profile(&standing, "@current", PURPOSE_COMMAND, &profile, &refusal) == 0) {
		*ret = "@current";
		examination->yardstick = str_fmt("judged by generation %u, which is in force", profile.generation);
		examination->apply = "sudo hosttune apply @current";
		return 0;
	}
	/* Another profile's values might be wrong for this host, so auto does not replace a broken configured one. */
	if (has_files) {
		examination->yardstick = "its tuning is not judged";
		return 1;
	}
	*ret = PROFILE_AUTO;
	examination->apply = "sudo hosttune enable --now " PROFILE_AUTO;
	return choose_auto(&standing, examination, error);
}

int doctor_examine(struct host *host, bool only_jobs, struct outcome *outcome, struct examination *ret,
		   struct error *error)
{
	struct strv references = strv_from(WORDS(PROFILE_JOB));
	struct outcome trouble = { 0 };
	enum truth healthy;

	if (!only_jobs) {
		const char *tuning = NULL;
		int r = choose_tuning(host, &tuning, &trouble, ret, error);

		if (r < 0)
			return -1;
		if (r == 0)
			VEC_PUSH(references, tuning);
		VEC_PUSH(references, PROFILE_HEALTH);
	}
	if (enforce_verify(host, references, &(struct request){ .purpose = PURPOSE_COMMAND, .foresees_refusals = true },
			   outcome, &healthy, error) < 0)
		return -1;
	VEC_FOREACH(item, trouble.items)
		VEC_PUSH(outcome->items, *item);
	outcome->failure = trouble.failure;
	ret->outline = only_jobs ? outline_jobs(host) : outline_host(host);
	ret->causes = causes_of(outcome);
	VEC_EACH(item, ret->causes) {
		const char *address = item_address(item);

		if (address && !map_get(&ret->devices, address))
			map_set(&ret->devices, address, str_copy(outline_device(host, address)));
	}
	host_take_fault(host); /* The outline decides nothing, and the checks have met the same fault. */
	return 0;
}
