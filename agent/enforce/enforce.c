#include "enforce/enforce.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "resources/boot/boot.h"
#include "resources/boot/wish.h"
#include "settings/setting.h"
#include "util/interrupt.h"

static bool is_boot(const struct request *request)
{
	return request->purpose == PURPOSE_BOOT;
}

static bool is_in_force(const struct standing *standing, const struct profile *profile)
{
	return standing->holding.generation && streq(profile_digest(profile), standing->holding.digest);
}

/* A setting's first target stands for all: one that keeps being put back has a rival, and a new one has not. */
static void count_put_back(struct holding *holding, const struct outcome *outcome)
{
	struct map changed = { 0 }, counted = { 0 };

	VEC_FOREACH(change, outcome->changes)
		map_add(&changed, str_fmt("%s\n%s", change->setting, change->target));
	VEC_FOREACH(remark, holding->put_back) {
		if (map_get(&changed, str_fmt("%s\n%s", remark->setting, remark->text))) {
			remark->count++;
			map_add(&counted, remark->setting);
		}
	}
	VEC_FOREACH(change, outcome->changes) {
		struct remark *known = NULL;

		if (!map_add(&counted, change->setting))
			continue;
		VEC_FOREACH(remark, holding->put_back)
			if (streq(remark->setting, change->setting))
				known = remark;
		if (!known)
			VEC_PUSH(holding->put_back, { change->setting, change->target, 1 });
		else if (known->count == 1)
			known->text = change->target;
	}
}

/* An edit of a setting is a later command about it than the one that set it aside. */
static void take_back_edited(struct standing *standing, const struct profile *edited)
{
	struct holding *holding = &standing->holding;
	struct strv aside = holding->set_aside;
	struct profile current;
	struct error ignored;

	if (aside.n == 0 || standing_resolve(standing, standing->host, "@current", &current, &ignored) < 0)
		return;
	VEC_EACH(setting, aside) {
		const struct entry *was = profile_find(&current, setting), *is = profile_find(edited, setting);

		if (!was || !is || !entries_agree(was, is))
			holding->set_aside = strv_without(holding->set_aside, setting);
	}
}

static int refresh(struct standing *standing, const struct profile *profile, const struct request *given,
		   struct error *error)
{
	struct holding *holding = &standing->holding;
	bool is_new = profile->is_configured && !is_in_force(standing, profile);
	struct request request = *given;

	/* After an upgrade there is no generation, and the files are what the host was held to. */
	if (is_new && holding->generation)
		request.purpose = PURPOSE_COMMAND;
	request.kept_section = BOOT_SECTION;
	if (is_new) {
		holding->staged.n = 0;
		take_back_edited(standing, profile);
	}
	VEC_EACH(entry, profile->entries)
		if (entry->enforce && !holding_holds(holding, entry->setting))
			VEC_PUSH(request.left_alone, entry->setting);
	if (engine_apply(standing->host, profile, &request, standing->outcome, error) < 0)
		return -1;

	if (standing->outcome->undone)
		holding_pause(holding, "an apply with --atomic failed");
	else if (profile->is_configured && !holding->is_partial && request.only.n == 0 &&
		 (is_new || holding->rolled_back_from || holding->mode != profile->refresh))
		standing_put_in_force(standing, profile);
	else
		count_put_back(holding, standing->outcome);
	return 0;
}

/* Whether the profile is the configured files, or asks just what they do. */
static bool stands_for_files(struct standing *standing, const struct profile *profile)
{
	const struct configured *files = standing_files(standing);

	if (profile->is_configured)
		return !standing_is_rolled_back(standing);
	return files->state == FILES_VALID && !standing_is_rolled_back(standing) && !is_in_force(standing, profile) &&
	       profiles_agree(profile, &files->profile);
}

/* Whether refreshes would hold the host to just what the profile asks. */
static bool is_what_is_held(struct standing *standing, const struct profile *profile)
{
	const struct profile *held = standing_held(standing);

	return held && profiles_agree(profile, held);
}

static int apply_by_command(struct standing *standing, const struct profile *profile, const struct request *given,
			    struct error *error)
{
	struct holding *holding = &standing->holding;
	bool is_files = stands_for_files(standing, profile), is_whole = given->only.n == 0;
	bool is_held = !is_files && is_what_is_held(standing, profile);
	struct request request = *given;

	if (!is_files && !is_held)
		request.configured = standing_held(standing);
	if (engine_apply(standing->host, profile, &request, standing->outcome, error) < 0)
		return -1;

	if (standing->outcome->undone) {
		/* The next refresh would apply the rest of the profile that just failed. */
		if (is_files || is_held)
			holding_pause(holding, "an apply with --atomic failed");
	} else if (is_whole && (is_files || is_held)) {
		if (is_files)
			standing_put_in_force(standing, &standing->files.profile);
		holding_resume(holding);
	} else {
		standing_set_aside(standing, profile, request.only);
		if (standing_is_rolled_back(standing))
			standing_warn_of_rollback(standing);
	}
	return 0;
}

static int apply(struct standing *standing, const struct profile *profile, const struct request *request,
		 struct error *error)
{
	outcome_set_profile(standing->outcome, profile);
	if (request->purpose == PURPOSE_EARLY)
		return engine_apply(standing->host, profile, request, standing->outcome, error);
	return request->purpose == PURPOSE_REFRESH ? refresh(standing, profile, request, error) :
						     apply_by_command(standing, profile, request, error);
}

/* A unit that meets a bad profile applies the last good one, and then fails. The error says what is bad. */
static int fall_back(struct standing *standing, const struct request *request, struct error *error)
{
	struct holding *holding = &standing->holding;
	struct outcome *outcome = standing->outcome;
	struct profile last;
	struct error second;

	/* Whatever follows, the mended files must take effect. */
	if (is_boot(request) && holding->mode == REFRESH_PINNED)
		holding->mode = REFRESH_FOLLOW;
	if (!holding->generation || standing_resolve(standing, standing->host, "@current", &last, &second) < 0)
		return -1;

	/* Files that conflict only on this host have passed for valid so far. */
	standing->files.state = FILES_INVALID;
	standing->files.error = *error;
	if (apply(standing, &last, request, &second) < 0)
		return -1;
	outcome_warn(outcome, "%s%s%s", str_or(origin_format(error->origin), ""), error->origin.source ? ": " : "",
		     error->message);
	outcome_warn(outcome, "the configured profile cannot be used, so generation %u was applied in its place%s",
		     holding->generation, is_boot(request) ? "; mend it, and restart " BOOT_UNIT : "");
	outcome->failure = error->code;
	return 0;
}

static int apply_configured(struct standing *standing, const struct request *request, struct error *error)
{
	const struct holding *holding = &standing->holding;
	bool by_unit = request->purpose != PURPOSE_COMMAND;
	struct profile profile;

	if (request->purpose == PURPOSE_REFRESH && holding->mode == REFRESH_PINNED && holding->generation) {
		if (standing_resolve(standing, standing->host, "@current", &profile, error) < 0)
			return -1;
		return apply(standing, &profile, request, error);
	}

	if (standing_chosen(standing, &profile, error) == 0) {
		if (profile.generation && request->purpose != PURPOSE_REFRESH && request->purpose != PURPOSE_EARLY)
			standing_warn_of_rollback(standing);
		if (apply(standing, &profile, request, error) == 0)
			return 0;
		if (error->code != EXIT_USAGE || !error->origin.source)
			return -1;
	}
	return by_unit && standing_files(standing)->state != FILES_NONE ? fall_back(standing, request, error) : -1;
}

/* Bad input comes before "no permission", as it does for every verb. */
static void prefer_bad_profile(struct host *host, const char *reference, struct error *error)
{
	struct standing standing = { host };

	if (!reference && standing_files(&standing)->state != FILES_VALID && standing.files.error.code == EXIT_USAGE)
		*error = standing.files.error;
}

/* Standard input may take its time, so a profile that is named is read before the lock is taken. */
static int read_named(struct host *host, const char *reference, struct profile *ret, struct error *error)
{
	if (profile_load(host, host, settings_keys(), reference, ret, error) < 0)
		return -1;
	return engine_validate(ret, error);
}

int enforce_apply(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		  struct error *error)
{
	bool is_named = reference && !profile_is_generation(reference);
	struct request own = *given, *request = &own;
	struct standing standing;
	struct profile profile;
	int r;

	if (is_named && read_named(host, reference, &profile, error) < 0)
		return -1;
	/* A rollback that is kept there would pick another generation than the files. */
	if (request->purpose == PURPOSE_EARLY && !reference && store_may_be_unmounted(host)) {
		outcome_warn(outcome, LASTING_DIR " is not mounted yet, so the sysctls are left to " BOOT_UNIT);
		return 0;
	}
	if (standing_lock(host, outcome, &standing, error) < 0) {
		if (request->purpose == PURPOSE_REFRESH && lock_trial_is_running(host))
			return 0;
		prefer_bad_profile(host, reference, error);
		return -1;
	}
	if (request->purpose == PURPOSE_REFRESH && (standing.holding.paused || standing.holding.mode == REFRESH_OFF)) {
		outcome->circumstances.is_paused = standing.holding.paused;
		return 0;
	}
	if (is_boot(request)) {
		request->disruptive |= standing_may_interrupt(&standing);
		request->reload |= systemd_is_running(host) && systemd_is_starting(host);
		standing.holding.unit_has_run = true;
	}
	/* Even if this run fails or is killed, refreshes are to take over from it. */
	if (is_boot(request) && !reference && request->only.n == 0 && standing_files(&standing)->state != FILES_NONE) {
		holding_resume(&standing.holding);
		if (standing_save_or_fail(&standing, error) < 0)
			return -1;
	}

	if (!reference)
		r = apply_configured(&standing, request, error);
	else if (is_named || standing_resolve(&standing, host, reference, &profile, error) == 0)
		r = apply(&standing, &profile, request, error);
	else
		r = -1;
	if (r == 0)
		standing_close(&standing, request);
	else if (is_boot(request))
		standing_save_or_fail(&standing, &(struct error){ 0 });
	return r;
}

int enforce_revert_all(struct standing *standing, const char *why, const struct request *request, struct error *error)
{
	struct holding before = standing->holding;

	/* Before the first write, or a refresh would put back what a revert that is cut short had undone. */
	holding_pause(&standing->holding, why);
	standing->holding.staged.n = 0;
	if (standing_save_or_fail(standing, error) == 0 &&
	    engine_revert(standing->host, request, standing->outcome, error) == 0)
		return 0;
	standing_go_back(standing, &before);
	return -1;
}

/* On an enabled host a revert is for experiments, and the next boot is to be as it was meant. */
static struct request sparing_boot(struct host *host, const struct request *given, struct outcome *outcome)
{
	struct request request = *given;
	bool has_any = boot_wishes(host).n > 0;

	host_take_fault(host); /* the engine meets it too */
	if (!has_any || !standing_is_enabled(&(struct standing){ host }))
		return request;
	if (request.only.n == 0) {
		request.kept_section = BOOT_SECTION;
		outcome_warn(outcome,
			     "the boot section stays, since hosttune is enabled; add --only boot to revert that");
	}
	VEC_EACH(section, request.only)
		if (setting_is_under(section, BOOT_SECTION))
			outcome_warn(outcome, "the next boot writes the configured profile's boot section again, for "
					      "the boot after it; to prevent that, edit the profile, or run `hosttune "
					      "rollback` or `hosttune disable`");
	return request;
}

static int dry_run_done(struct standing *standing, const struct request *request, int result)
{
	standing_leave_to_boot(standing, request);
	return result;
}

int enforce_revert(struct host *host, const struct request *given, struct outcome *outcome, struct error *error)
{
	struct standing standing;
	struct request request;

	if (engine_check_sections(given->only, error) < 0)
		return -1;
	if (given->dry_run)
		standing = standing_read(host, outcome);
	else if (standing_lock(host, outcome, &standing, error) < 0)
		return -1;
	request = sparing_boot(host, given, outcome);
	if (request.dry_run)
		return dry_run_done(&standing, &request, engine_revert(host, &request, outcome, error));

	if (request.only.n == 0 && !request.last) {
		if (enforce_revert_all(&standing, "the host was reverted", &request, error) < 0)
			return -1;
	} else {
		if (engine_revert(host, &request, outcome, error) < 0)
			return -1;
		standing_set_aside(&standing, NULL, request.only);
		if (standing_is_rolled_back(&standing))
			standing_warn_of_rollback(&standing);
	}
	standing_close(&standing, &request);
	return 0;
}

int enforce_rollback(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		     struct error *error)
{
	struct request request = *given;
	const struct configured *files;
	struct standing standing;
	struct profile profile;

	if (!profile_is_generation(reference))
		return error_set(error, EXIT_USAGE,
				 "rollback takes a generation, such as @previous or @12, not '%s'; see `hosttune list`",
				 reference);
	if (request.dry_run)
		standing = standing_read(host, outcome);
	else if (standing_lock(host, outcome, &standing, error) < 0)
		return -1;
	if (standing_resolve(&standing, host, reference, &profile, error) < 0)
		return -1;
	if (!profile.generation)
		return error_set(error, EXIT_USAGE, "no generation is in force; see `hosttune list`");

	request.prune = true;
	outcome_set_profile(outcome, &profile);
	if (request.dry_run)
		return dry_run_done(&standing, &request, engine_plan(host, &profile, &request, outcome, error));
	if (engine_apply(host, &profile, &request, outcome, error) < 0)
		return -1;

	files = standing_files(&standing);
	outcome->changed |= profile.generation != standing.holding.generation;
	standing_put_in_force(&standing, &profile);
	if (files->state != FILES_VALID || !is_in_force(&standing, &files->profile))
		standing.holding.rolled_back_from = files->own_digest;
	if (files->state == FILES_INVALID)
		outcome_warn(outcome,
			     "the configured files are invalid; mending them is a change, and so ends this rollback");
	holding_resume(&standing.holding);
	standing_close(&standing, &request);
	return 0;
}

int enforce_new_kernel(struct host *host, const char *version, struct error *error)
{
	const char *problem;

	if (host_has(host, HAS_BOOTED) && lock_take(host, error) < 0)
		return -1;
	interrupt_catch();
	problem = boot_take_in_kernel(host, version);
	return problem ? error_set(error, EXIT_DRIFT, "the entry for %s lacks the boot section: %s", version, problem) :
			 0;
}
