#include "enforce/status.h"
#include "enforce/standing.h"
#include "host/system/units.h"
#include "rivals/rivals.h"

static void describe_files(struct standing *standing, struct host_status *status)
{
	const struct configured *files = standing_files(standing);
	const struct holding *holding = &standing->holding;
	bool is_in_force;

	if (files->state != FILES_VALID) {
		status->files = files->state == FILES_NONE ? "none" : "invalid";
		if (files->state == FILES_INVALID)
			status->files_problem = str_also(origin_format(files->error.origin), files->error.message);
		return;
	}
	/* After an upgrade a host is held to its files before they have a number. */
	is_in_force = holding->generation ? streq(profile_digest(&files->profile), holding->digest) :
					    !holding->paused && !holding->is_partial;
	status->files = is_in_force ? "in-force" : "differ";
}

static void describe_refresh(struct standing *standing, struct host_status *status)
{
	const struct holding *holding = &standing->holding;

	status->refresh = "off";
	if (standing_note_trials(standing)) {
		status->refresh = "paused";
		status->why = TRIAL_IS_RUNNING;
	} else if (!holding->paused && holding->mode == REFRESH_OFF) {
		status->why = "the generation in force has refresh: off";
	} else if (!holding->paused && !status->enabled && lock_rounds_are_running(standing->host)) {
		status->refresh = "holding";
		status->why = "by apply --every, as in a pod";
	} else if (!holding->paused && !status->enabled && standing_timer_runs(standing) != TRUTH_YES) {
		status->why = BOOT_UNIT " is not enabled";
	} else {
		status->why = standing_pause(standing);
		status->refresh = status->why ? "paused" : "holding";
		if (!status->why && holding->is_partial)
			status->why = "only what has been applied since refreshes were paused is held";
	}
}

static void describe_settings(struct standing *standing, struct host_status *status)
{
	const struct holding *holding = &standing->holding;
	const struct profile *held = holding->paused ? NULL : standing_held(standing);

	VEC_FOREACH(remark, holding->pending)
		strv_add_once(&status->pending, remark->text);
	if (!held)
		return;
	VEC_EACH(entry, held->entries)
		if (entry->enforce && !holding_holds(holding, entry->setting) &&
		    !strv_contains(holding->staged, entry->setting))
			strv_add_once(&status->set_aside, entry->setting);
	VEC_FOREACH(remark, holding->put_back)
		if (remark->count > 1)
			VEC_PUSH(status->put_back, { remark->setting, remark->count,
						     rivals_name(standing->host, held, remark->setting) });
}

int status_find(struct host *host, struct outcome *outcome, struct host_status *ret, struct error *error)
{
	struct standing standing = standing_read(host, outcome);
	const struct configured *files = standing_files(&standing);

	if (standing.problem)
		return error_set(error, EXIT_TROUBLE, "%s", standing.problem);
	if (files->state == FILES_INVALID && files->error.code == EXIT_TROUBLE) {
		*error = files->error;
		return -1;
	}

	*ret = (struct host_status){
		.enabled = standing_is_enabled(&standing) && !unit_find(host, BOOT_UNIT).masked,
		.generation = standing.holding.generation,
		.previous = standing.holding.previous,
		.rolled_back = standing_is_rolled_back(&standing),
		.mode = refresh_mode_names[standing.holding.mode],
	};
	describe_files(&standing, ret);
	describe_refresh(&standing, ret);
	describe_settings(&standing, ret);
	return host->fault ? error_set(error, EXIT_TROUBLE, "%s", host_take_fault(host)) : 0;
}
