/* Apply, for every purpose: chooses the profile, runs the engine, and decides what is in force afterwards. */
#include "enforce/apply.h"
#include "enforce/boot_try.h"
#include "enforce/choose_profile.h"
#include "enforce/enforce.h"
#include "enforce/last_boot.h"
#include "enforce/next_boot.h"
#include "enforce/nics_at_boot.h"
#include "enforce/record_run.h"
#include "enforce/set_aside.h"
#include "host/boot/root_disk.h"
#include "host/system/systemd.h"
#include "resources/boot/boot.h"
#include "settings/setting.h"
#include "util/interrupt.h"

/* Corrects drift from the profile that is already in force, except in the settings that are left alone. */
static int hold(struct standing *standing, const struct profile *profile, const struct request *given,
		struct error *error)
{
	struct request request = *given;

	VEC_FOREACH(remark, standing->holding.left_alone)
		VEC_PUSH(request.left_alone, remark->setting);
	request.next_boot = next_boot_of(standing, NULL);
	if (engine_apply(standing->host, profile, &request, standing->outcome, error) < 0)
		return -1;
	record_put_back(standing);
	return 0;
}

/*
 * Returns a copy of the profile in which a boot argument is only checked, not written, if it applies only because a
 * device is missing.
 */
static struct profile distrusting_absence(const struct profile *profile)
{
	struct profile copy = *profile;

	copy.entries = (struct entries){ 0 };
	VEC_EACH(entry, profile->entries) {
		struct entry *own = mem_copy(entry, sizeof(*entry));

		own->enforce &= !entry->for_lack_of_device || !setting_is_under(entry->setting, BOOT_SECTION);
		VEC_PUSH(copy.entries, own);
	}
	return copy;
}

/*
 * Fails if the run lacked a required target that the generation in force does not require. The cause is probably a
 * typo.
 */
static int check_new_requirements(struct standing *standing, struct error *error)
{
	const struct profile *current = standing_generation(standing, standing->holding.generation, NULL);

	VEC_EACH(entry, standing->outcome->missing) {
		const struct entry *old = current ? profile_find(current, entry->setting) : NULL;

		if (current && (!old || old->required != entry->required))
			return error_fill(error, EXIT_DRIFT, entry->origin,
					  str_fmt("%s is new in the profile, and names something that is missing",
						  entry->setting));
	}
	return 0;
}

/* Which verb takes an apply back depends on whether it has made a generation, which a newcomer cannot tell. */
static void name_the_way_back(struct standing *standing, bool is_generation)
{
	struct outcome *outcome = standing->outcome;

	if (!is_generation && outcome->changes.n > 0)
		outcome->circumstances.way_back = "`hosttune revert --last` takes this back";
	else if (standing->holding.generation != standing->was_in_force && outcome_count(outcome, STATUS_FAILED) > 0)
		outcome->circumstances.way_back =
			str_fmt("generation %u is in force all the same, and `hosttune rollback` goes back to %u",
				standing->holding.generation, standing->was_in_force);
}

static int apply_whole(struct standing *standing, const struct profile *profile, const struct request *given,
		       struct error *error)
{
	const struct rights *may = &purpose_rights[given->purpose];
	struct profile own = may->distrusts_absence ? distrusting_absence(profile) : *profile;
	struct holding *holding = &standing->holding;
	struct request request = *given, for_engine;
	const struct profile *successor = choose_successor(standing, profile, &request);
	bool is_files = successor && successor->is_configured;

	if (successor)
		own.conditional = successor->conditional;
	request.next_boot = next_boot_of(standing, is_files ? successor : NULL);
	/* A refresh that follows the files does what a person's apply would, except that it takes up no upgrade. */
	for_engine = request;
	if (request.purpose == PURPOSE_REFRESH)
		for_engine.purpose = PURPOSE_COMMAND;
	if (engine_apply(standing->host, &own, &for_engine, standing->outcome, error) < 0)
		return -1;
	last_boot_judge_checks(standing);

	if (is_files)
		holding->declined = profile_meaning(successor); /* record_in_force() clears this */
	if (is_files && may->distrusts_absence && check_new_requirements(standing, error) < 0)
		return -1;
	if (standing->outcome->undone && successor && holding->pause)
		holding_pause(holding, PAUSE_UNDONE);
	else if (!standing->outcome->undone && successor)
		record_in_force(standing, successor, &request);
	else if (!standing->outcome->undone)
		set_aside_after(standing, profile, request.only);
	if (is_files || (successor && is_rolled_back(standing)))
		record_success(standing);
	if (request.purpose == PURPOSE_COMMAND && !standing->outcome->undone && standing->was_in_force)
		name_the_way_back(standing, successor);
	return 0;
}

static int apply(struct standing *standing, const struct profile *profile, const struct request *given,
		 struct error *error)
{
	struct request request = *given;

	outcome_set_profile(standing->outcome, profile);
	if (purpose_rights[request.purpose].role == RUN_EARLY)
		return engine_apply(standing->host, profile, &request, standing->outcome, error);
	boot_try_prepare(standing->host, profile, &request, standing->outcome);
	if (request.purpose == PURPOSE_REFRESH) {
		request.disruptive = request.prune = request.atomic = false;
		if (!profile->is_configured || standing_holds(standing, profile))
			return hold(standing, profile, &request, error);
	}
	/* The boot applies a generation, but the early pass or this run's first attempt may have applied the files. */
	if (request.purpose == PURPOSE_BOOT && profile->generation)
		VEC_PUSH(request.former, &choose_files(standing, PURPOSE_BOOT)->profile);
	return apply_whole(standing, profile, &request, error);
}

/*
 * When the configured files are bad, a unit applies the generation in force, and then fails. On entry, the error says
 * what is wrong with the files.
 */
static int fall_back(struct standing *standing, const struct request *given, struct error *error)
{
	const struct profile *last = standing_generation(standing, standing->holding.generation, NULL);
	struct outcome *outcome = standing->outcome;
	struct request request = *given;

	if (outcome->missing.n > 0) /* the first attempt has used up --wait */
		request.wait_ms = 0;
	outcome->items.n = 0;
	if (!last || apply(standing, last, &request, &(struct error){ 0 }) < 0)
		return -1;
	outcome_warn(outcome, "%s%s%s", str_or(origin_format(error->origin), ""), error->origin.source ? ": " : "",
		     error->message);
	outcome_warn(outcome,
		     "the configured profile cannot be used, so generation %u was applied in its place; fix it, and "
		     "run `hosttune apply`",
		     last->generation);
	outcome->failure = error->code;
	return 0;
}

/* Whether refreshes are paused or off. Even if they are, this first undoes what a killed trial has left in effect. */
static bool refresh_rests(struct standing *standing, bool is_bare)
{
	const struct holding *holding = &standing->holding;
	struct outcome *outcome = standing->outcome;
	struct outcome undoing = { .command = COMMAND_REVERT };
	struct error error = { 0 };

	if (lock_trial_has_run(standing->host) && engine_trial_leftover(standing->host) &&
	    engine_trial_undo(standing->host, &undoing, NEW(const char *), &error) < 0)
		outcome_warn(outcome,
			     "a trial was cut short, and could not be undone: %s; run `hosttune revert --last`",
			     error.message);
	outcome->changes = undoing.changes;
	outcome->changed = undoing.changed;
	outcome->circumstances.is_paused =
		holding->pause || (is_bare && !holding->generation && holding->mode != REFRESH_FOLLOW &&
				   !standing_holds(standing, &standing_files(standing, 0)->profile));
	return outcome->circumstances.is_paused || holding->mode == REFRESH_OFF;
}

int enforce_apply_configured(struct standing *standing, const struct request *request, struct error *error)
{
	const struct rights *may = &purpose_rights[request->purpose];
	struct profile profile;

	if (request->purpose == PURPOSE_REFRESH && refresh_rests(standing, true))
		return 0;
	if (choose_profile(standing, NULL, request->purpose, &profile, error) == 0) {
		if (!may->is_routine)
			warn_if_rolled_back(standing);
		if (apply(standing, &profile, request, error) == 0)
			return 0;
		if (!error->origin.source)
			return -1;
	}
	if (!may->falls_back || choose_files(standing, request->purpose)->state == FILES_NONE)
		return -1;
	return fall_back(standing, request, error);
}

/* For a command that names no profile. */
static int apply_bare(struct standing *standing, const struct request *request, struct error *error)
{
	if (request->purpose == PURPOSE_NICS)
		return nics_at_boot_finish(standing, request, enforce_apply_configured, error);
	if (enforce_apply_configured(standing, request, error) < 0)
		return -1;
	if (request->purpose == PURPOSE_EARLY)
		nics_at_boot_begin(standing, request, enforce_apply_configured);
	return 0;
}

/*
 * Records which profile this boot applies. From then on the boot counts as having had its chance to make that profile's
 * disruptive writes, even if this run is killed.
 */
static void note_what_is_booted(struct standing *standing, struct request *request)
{
	struct profile meant;

	if (choose_profile(standing, NULL, PURPOSE_BOOT, &meant, NEW(struct error)) == 0)
		standing->holding.booted = profile_meaning(&meant);
	request->spared = nics_at_boot_spared(standing);
}

/* Does what only hosttune.service may do, before it applies the profile. */
static int begin_boot(struct standing *standing, bool is_bare, struct request *request, struct error *error)
{
	const struct configured *files = choose_files(standing, PURPOSE_BOOT);
	struct holding *holding = &standing->holding;

	/* Reload systemd only while it is starting: later, a reload can take GPUs away from running containers. */
	request->reload |= systemd_is_running(standing->host) && systemd_is_starting(standing->host);
	holding->unit_has_run = true;
	/* Even if this run fails or is killed, refreshes are to take over from it. */
	if (is_bare && request->only.n == 0 && files->state != FILES_NONE) {
		holding_resume(holding);
		if (!holding->generation && files->state == FILES_VALID)
			holding->unnumbered = profile_meaning(&files->profile);
	}
	return standing_save_or_fail(standing, error);
}

/*
 * Reports an invalid profile in place of the failure to take the lock, since every verb puts bad input first. Returns
 * -1.
 */
static int prefer_bad_profile(struct host *host, const char *reference, struct error *error)
{
	const struct configured *files = reference ? NULL : standing_files(&(struct standing){ host, host }, 0);

	if (files && files->state != FILES_VALID && files->error.code == EXIT_USAGE)
		*error = files->error;
	return -1;
}

int enforce_apply(struct host *host, const char *reference, const struct request *given, struct outcome *outcome,
		  struct error *error)
{
	bool is_named = reference && !profile_is_generation(reference);
	bool is_early = purpose_rights[given->purpose].role == RUN_EARLY;
	struct request request = *given;
	struct standing standing;
	struct profile profile;
	bool is_boots_own;

	/* Reading standard input may be slow, so a profile that is named is read before the lock is taken. */
	if (is_named && (profile_load(host, host, settings_keys(), reference, &profile, error) < 0 ||
			 engine_validate(&profile, error) < 0))
		return -1;
	if (is_early)
		store_await(host);
	if (request.purpose == PURPOSE_NICS)
		nics_at_boot_await_cloud_init(host);
	if (standing_lock(host, false, outcome, &standing, error) < 0) {
		/* A unit does nothing while a trial runs. The trial asks for a refresh when it ends. */
		if (request.purpose != PURPOSE_COMMAND && lock_trial_is_running(host))
			return 0;
		return prefer_bad_profile(host, reference, error);
	}
	is_boots_own = (request.purpose == PURPOSE_BOOT || is_early) && next_boot_has_come(&standing);
	request.disruptive |= is_boots_own && !root_is_on_network(host);
	if (request.purpose == PURPOSE_BOOT && is_boots_own)
		note_what_is_booted(&standing, &request);
	if (request.purpose == PURPOSE_BOOT && begin_boot(&standing, !reference, &request, error) < 0)
		return -1;

	if (reference && !is_named && choose_profile(&standing, reference, request.purpose, &profile, error) < 0)
		return -1;
	if (reference && request.purpose == PURPOSE_REFRESH && refresh_rests(&standing, false)) {
		record_run(&standing, request.purpose);
		return 0;
	}
	if ((reference ? apply(&standing, &profile, &request, error) : apply_bare(&standing, &request, error)) < 0)
		return -1;
	if (request.purpose == PURPOSE_BOOT && is_boots_own)
		standing.holding.booted_generation = standing.holding.generation;
	record_run(&standing, request.purpose);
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
