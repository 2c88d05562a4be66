/* Revert, which restores the original values, and rollback, which puts an earlier generation in force. */
#include "enforce/undo.h"
#include "enforce/boot_try.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"
#include "enforce/next_boot.h"
#include "enforce/record_run.h"
#include "enforce/set_aside.h"
#include "resources/boot/boot.h"

int enforce_revert_all(struct standing *standing, enum pause why, const struct request *request, struct error *error)
{
	struct holding before = standing->holding;

	/* Save the pause before the first write, or a refresh would redo what an interrupted revert had undone. */
	holding_pause(&standing->holding, why);
	holding_take_back(&standing->holding, LEAVING_STAGED);
	if (standing_save_or_fail(standing, error) == 0 &&
	    boot_try_revert(standing->host, request, standing->outcome, error) == 0)
		return 0;
	standing_go_back(standing, &before);
	return -1;
}

/*
 * On an enabled host a revert is for experiments, so it keeps the boot arguments that the configured profile asks for.
 */
static void keep_boot_section(struct standing *standing, struct request *request)
{
	const struct profile *current = standing_generation(standing, standing->holding.generation, NULL);
	bool has_any = boot_wishes(standing->host).n > 0;
	struct profile *next = NEW(struct profile);
	struct error error;

	host_take_fault(standing->host); /* the engine will meet the same fault, and report it */
	if (!has_any || !standing_is_enabled(standing))
		return;
	VEC_EACH(section, request->only)
		if (setting_is_under(section, BOOT_SECTION))
			outcome_warn(standing->outcome,
				     "the next boot writes the configured profile's boot section again, for the boot "
				     "after it; to prevent that, edit the profile, or run `hosttune rollback` or "
				     "`hosttune disable`");
	if (request->only.n > 0)
		return;
	request->kept_section = BOOT_SECTION;
	if (current)
		VEC_PUSH(request->keepers, current);
	if (choose_profile(standing, NULL, PURPOSE_BOOT, next, &error) == 0)
		VEC_PUSH(request->keepers, next);
	else if (!current)
		outcome_warn(standing->outcome, "the boot section stays, since the configured profile cannot be used; "
						"add --only boot to revert it");
}

int enforce_revert(struct host *host, UNUSED const char *reference, const struct request *given,
		   struct outcome *outcome, struct error *error)
{
	struct request request = *given;
	struct standing standing;

	if (engine_check_sections(request.only, error) < 0 ||
	    standing_lock(host, request.dry_run, outcome, &standing, error) < 0)
		return -1;
	keep_boot_section(&standing, &request);
	/*
	 * A reboot does not do the work of --last, since it returns to the boot's values and not to those before the
	 * last change.
	 */
	request.next_boot = request.last ? NULL : next_boot_of(&standing, NULL);
	if (request.dry_run)
		return boot_try_revert(host, &request, outcome, error);

	if (request.only.n == 0 && !request.last) {
		if (enforce_revert_all(&standing, PAUSE_REVERTED, &request, error) < 0)
			return -1;
	} else {
		if (boot_try_revert(host, &request, outcome, error) < 0)
			return -1;
		set_aside_after(&standing, NULL, request.only);
	}
	record_run(&standing, request.purpose);
	return 0;
}

/*
 * Returns the digest by which a rollback remembers the files that it overrules: profile_own_digest() of their
 * generation. With the files stored as a generation, a later run can tell an edit of their wording from a change of
 * their settings.
 */
static const char *overrule_files(struct standing *standing)
{
	const struct configured *files = choose_files(standing, PURPOSE_BOOT);
	const struct profile *stored = NULL;

	if (is_rolled_back(standing))
		return standing->holding.rolled_back_from;
	if (files->state == FILES_VALID)
		stored = standing_generation(standing, record_generation(standing, &files->profile), NULL);
	else if (files->state == FILES_INVALID)
		outcome_warn(standing->outcome,
			     "the configured files are invalid; once they are fixed, `hosttune apply` or a boot ends "
			     "this rollback");
	return profile_own_digest(stored ? stored : &files->profile);
}

/* Removes the generation in force, and all that came after it, from the list that rollback goes back through. */
static void shorten_way_back(struct holding *holding)
{
	for (size_t i = holding->earlier.n; i-- > 0;) {
		if (holding->earlier.at[i] == holding->generation) {
			holding->earlier.n = i;
			return;
		}
	}
}

int enforce_rollback(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		     struct error *error)
{
	struct request request = *given;
	const struct configured *files;
	struct standing standing;
	struct profile profile;
	const char *overruled;

	if (reference && !profile_is_generation(reference))
		return error_set(error, EXIT_USAGE,
				 "rollback takes a generation, such as @previous or @12, not '%s'; see `hosttune list`",
				 reference);
	if (standing_lock(host, request.dry_run, outcome, &standing, error) < 0)
		return -1;
	/*
	 * A generation that enable has staged is the latest step, so a rollback first takes that back, by applying
	 * @current.
	 */
	if (!reference)
		reference = standing.holding.staged && standing.holding.generation ? "@current" : "@previous";
	if (choose_profile(&standing, reference, request.purpose, &profile, error) < 0)
		return -1;
	if (!profile.generation)
		return error_set(error, EXIT_USAGE, "no generation is in force; see `hosttune list`");

	outcome_set_profile(outcome, &profile);
	choose_former(&standing, &profile, &request);
	boot_try_set_terms(host, &profile, &request, true);
	request.next_boot = next_boot_of(&standing, &profile);
	if (request.dry_run)
		return engine_plan(host, &profile, &request, outcome, error);
	if (engine_apply(host, &profile, &request, outcome, error) < 0)
		return -1;

	files = standing_files(&standing, 0);
	overruled = files->state == FILES_VALID && streq(profile_meaning(&files->profile), profile_meaning(&profile)) ?
			    NULL :
			    overrule_files(&standing);
	outcome->changed |= standing.holding.staged != 0;
	record_in_force(&standing, &profile, &request);
	standing.holding.rolled_back_from = overruled;
	if (standing.holding.generation != standing.was_in_force) {
		outcome->changed = true;
		shorten_way_back(&standing.holding);
	}
	record_success(&standing);
	record_run(&standing, request.purpose);
	return 0;
}
