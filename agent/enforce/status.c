#include "enforce/status.h"
#include "enforce/choose_profile.h"
#include "host/system/systemd.h"
#include "host/system/units.h"
#include "rivals/rivals.h"

static void describe_files(struct standing *standing, struct host_status *status)
{
	const struct configured *files = choose_files(standing, PURPOSE_BOOT);

	if (files->state == FILES_VALID) {
		status->files = standing_holds(standing, &files->profile) ? FILES_ARE_IN_FORCE : FILES_DIFFER;
		return;
	}
	status->files = files->state == FILES_NONE ? FILES_ARE_ABSENT : FILES_ARE_INVALID;
	if (files->state == FILES_INVALID)
		status->files_problem = str_also(origin_format(files->error.origin), files->error.message);
}

static void describe_refresh(struct standing *standing, struct host_status *status)
{
	const struct holding *holding = &standing->holding;
	bool has_rounds = !status->enabled && lock_rounds_are_running(standing->host);

	status->refresh = REFRESHES_ARE_OFF;
	if (standing_note_trials(standing)) {
		status->refresh = REFRESHES_ARE_PAUSED;
		status->why = TRIAL_IS_RUNNING;
	} else if (!status->enabled && !has_rounds && standing_timer_runs(standing) != TRUTH_YES) {
		status->why = BOOT_UNIT " is not enabled";
	} else if (!holding->pause && holding->mode == REFRESH_OFF) {
		status->why = "the generation in force has refresh: off";
	} else if (!holding->pause && has_rounds) {
		status->refresh = REFRESHES_HOLD;
		status->why = "by apply --every, as in a pod";
	} else {
		status->why = standing_pause(standing);
		status->refresh = status->why ? REFRESHES_ARE_PAUSED : REFRESHES_HOLD;
	}
}

static void describe_settings(struct standing *standing, struct host_status *status)
{
	const struct holding *holding = &standing->holding;
	struct profile held;

	VEC_FOREACH(remark, holding->pending)
		strv_add_once(&status->pending, remark->text);
	status->set_aside = holding_left_alone(holding, LEAVING_SET_ASIDE);
	if (holding->pause || choose_profile(standing, "@current", PURPOSE_COMMAND, &held, &(struct error){ 0 }) < 0)
		return;
	VEC_FOREACH(remark, holding->put_back)
		if (remark->count > 1)
			VEC_PUSH(status->put_back, { remark->setting, remark->count,
						     rivals_name(standing->host, &held, remark->setting) });
}

static void find_changed_built_ins(struct standing *standing, struct host_status *status)
{
	const struct configured *held = choose_files(standing, PURPOSE_BOOT), *today = standing_files(standing, 0);

	if (held->state != FILES_VALID || is_rolled_back(standing) ||
	    (today->state == FILES_VALID && streq(profile_meaning(&today->profile), profile_meaning(&held->profile))))
		return;
	VEC_FOREACH(new, today->profile.inclusions)
		VEC_FOREACH(old, held->profile.inclusions)
			if (new->file->is_built_in && streq(new->file->source.name, old->file->source.name) &&
			    !streq(new->file->source.text, old->file->source.text))
				strv_add_once(&status->waiting,
					      str_fmt("the new built-in profile %s", new->file->path));
}

static void find_leftovers(struct standing *standing, struct host_status *status)
{
	const struct profile *current = standing_generation(standing, standing->holding.generation, NULL);
	struct request request = { 0 };

	/* What enable has written for the next boot is no leftover. */
	if (current && !standing->holding.staged)
		choose_former(standing, current, &request);
	if (request.former.n > 0)
		VEC_EACH(title, engine_leftovers(standing->host, current, &request))
			VEC_PUSH(status->waiting, str_fmt("restoring %s", title));
}

/* status does not judge the host, but systemd knows whether the last runs of the units went well. */
static void warn_of_failed_units(struct standing *standing)
{
	struct unit_state state;

	if (!systemd_is_running(standing->host))
		return;
	FOREACH_WORD(unit, WORDS(BOOT_UNIT, "hosttune-refresh.service"))
		if (systemd_unit_state(standing->host, unit, &state) >= 0 && streq(state.active, "failed"))
			outcome_warn(standing->outcome,
				     "the last run of %s failed; `hosttune verify` shows what is not in effect", unit);
}

int status_find(struct host *host, struct outcome *outcome, struct host_status *ret, struct error *error)
{
	struct standing standing = standing_read(host, outcome);
	const struct configured *files = standing_files(&standing, 0);

	if (standing.problem)
		return error_set(error, EXIT_TROUBLE, "%s", standing.problem);
	if (files->state == FILES_INVALID && files->error.code == EXIT_TROUBLE) {
		*error = files->error;
		return -1;
	}

	*ret = (struct host_status){
		.enabled = standing_is_enabled(&standing) && !unit_find(host, BOOT_UNIT).masked,
		.generation = standing.holding.generation,
		.previous = holding_previous(&standing.holding),
		.staged = standing.holding.staged,
		.rolled_back = is_rolled_back(&standing),
		.mode = standing.holding.mode,
		.boot_try = boot_try_status(host),
	};
	describe_files(&standing, ret);
	describe_refresh(&standing, ret);
	describe_settings(&standing, ret);
	find_changed_built_ins(&standing, ret);
	find_leftovers(&standing, ret);
	warn_of_failed_units(&standing);
	return host->fault ? error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host)) : 0;
}
