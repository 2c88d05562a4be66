/* One round of apply --every; see enforce_hold(). */
#include "enforce/apply.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"
#include "enforce/profile_copy.h"
#include "enforce/record_run.h"
#include "host/system/units.h"

/*
 * Fails if the host's own unit enforces another profile, since the unit and the pod would keep undoing each other's
 * writes.
 */
static int check_unit_agrees(struct standing *standing, const struct profile *whole, struct error *error)
{
	const struct configured *files = standing_files(standing, 0);

	if (files->state == FILES_VALID && profiles_agree(whole, &files->profile))
		return 0;
	return error_set(
		error, EXIT_DRIFT,
		"the host's own " BOOT_UNIT
		" enforces another profile, so nothing was changed; run `hosttune disable` there, or only verify");
}

static int record(struct standing *standing, const char *reference, struct error *error)
{
	struct host *host = standing->host;
	struct holding before = standing->holding;
	struct profile profile, whole;
	const char *edited;

	if (choose_profile(standing, reference, PURPOSE_COMMAND, &profile, error) < 0 ||
	    profile_copy_preview(host, &profile, &whole, error) < 0)
		return -1;
	if (standing_is_enabled(standing))
		return check_unit_agrees(standing, &whole, error);
	if (profile_copy_is_needless(host, &profile))
		return 0;
	edited = profile_copy_edited(host);
	if (edited)
		return error_set(error, EXIT_DRIFT,
				 "%s has been edited on the host, so nothing was changed; move the edit to profile.d, "
				 "and remove that file",
				 edited);
	/* A profile that is not valid on this host must not replace one that is. */
	if (engine_plan(host, &whole, &(struct request){ 0 }, &(struct outcome){ 0 }, error) < 0)
		return -1;
	/* Save the pause before the copy, so that a round after a crash still applies the whole profile. */
	holding_pause(&standing->holding, PAUSE_RECORDED);
	if (standing_save_or_fail(standing, error) < 0)
		return -1;
	standing->files = (struct map){ 0 };
	if (profile_copy_install(host, &profile, &standing->outcome->warnings, error) >= 0)
		return 0;
	standing_go_back(standing, &before);
	return -1;
}

int enforce_hold(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		 struct error *error)
{
	struct request request = *given;
	struct standing standing;

	if (lock_trial_is_running(host)) {
		outcome_warn(outcome, TRIAL_IS_RUNNING ", so this round changed nothing");
		return 0;
	}
	if (standing_lock(host, false, outcome, &standing, error) < 0 ||
	    (reference && record(&standing, reference, error) < 0))
		return -1;
	if (standing.holding.pause == PAUSE_NOTHING_APPLIED) {
		request.purpose = PURPOSE_BOOT;
	} else if (standing.holding.pause != PAUSE_RECORDED) {
		request.purpose = PURPOSE_REFRESH;
		request.wait_ms = 0;
		if (standing.holding.pause)
			outcome_warn(outcome, PAUSED, pause_in_words(standing.holding.pause));
	}
	if (enforce_apply_configured(&standing, &request, error) < 0)
		return -1;
	record_run(&standing, request.purpose);
	return 0;
}
