/*
 * Decides which of a profile's settings a trial can try on this host. With --each, every setting is an experiment of
 * its own.
 */
#include "resources/limit.h"
#include "settings/system/limits.h"
#include "trial/trial.h"

#define LOGIN_LIMITS "limits"

struct candidates {
	struct host *host;
	const struct workload *workload;
	struct trial_result *result;
	struct strv left_alone; /* the settings that the engine must not write */
	struct process_limits limits;
};

static void leave_untried(struct candidates *candidates, const char *setting, const char *why)
{
	VEC_FOREACH(untried, candidates->result->not_tried)
		if (streq(untried->setting, setting))
			return;
	VEC_PUSH(candidates->result->not_tried, { setting, why });
	strv_add_once(&candidates->left_alone, setting);
}

/*
 * Returns why the item keeps its whole setting out of the trial, or NULL. If only some targets were tried, the result
 * would be reported as that of the whole setting.
 */
static const char *objection_in(const struct item *item)
{
	if (item->withheld)
		return item->withheld;
	if (item->status == STATUS_PENDING)
		return streq(item->action, "reboot") ? "it takes a reboot" : "it takes a reload or a restart";
	if (item->status == STATUS_UNKNOWN || item->reason == REASON_OFFLINE ||
	    (item->status == STATUS_DRIFT && !item->is_waiting))
		return str_or(item->message, "it cannot be written");
	return NULL;
}

/*
 * Whether the command can be given the limit. This raises our own hard limit for a moment, since only the kernel knows
 * all that may forbid it.
 */
static bool may_have(const struct process_limit *wanted)
{
	const __rlimit_resource_t resource = (__rlimit_resource_t)wanted->type->resource;
	struct rlimit ours = { 0 };

	getrlimit(resource, &ours);
	if (wanted->value.rlim_max <= ours.rlim_max)
		return true;
	return setrlimit(resource, &(struct rlimit){ ours.rlim_cur, wanted->value.rlim_max }) == 0 &&
	       setrlimit(resource, &ours) == 0;
}

/* A login limit needs no drop-in here: the command is given what a login would get. */
static void consider_limit(struct candidates *candidates, const struct entry *entry)
{
	const struct limit_type *type = limit_type_of(entry);
	uint64_t ceiling = limits_ceiling(candidates->host, type);
	struct process_limit wanted = { entry->setting, type };
	struct rlimit own = candidates->workload->found_limits[type->resource];

	wanted.value.rlim_cur = limit_nearest_allowed(&entry->constraint, own.rlim_cur);
	wanted.value.rlim_max = limit_nearest_allowed(&entry->constraint, own.rlim_max);
	wanted.value = (struct rlimit){ MIN(wanted.value.rlim_cur, ceiling), MIN(wanted.value.rlim_max, ceiling) };
	if (wanted.value.rlim_cur == own.rlim_cur && wanted.value.rlim_max == own.rlim_max)
		return;
	if (entry->undecided)
		leave_untried(candidates, entry->setting,
			      str_fmt("cannot tell whether this applies here; give --fact %s=VALUE", entry->undecided));
	else if (candidates->workload->command.n == 0)
		leave_untried(candidates, entry->setting, "only a COMMAND is given the limits");
	else if (!may_have(&wanted))
		leave_untried(candidates, entry->setting, "raising it takes root (CAP_SYS_RESOURCE)");
	else
		VEC_PUSH(candidates->limits, wanted);
}

/*
 * Returns an experiment for one setting. The other settings are left alone even where they hold, so that only this
 * setting's effect is measured.
 */
static struct experiment only_writing(const struct profile *profile, const char *setting)
{
	struct experiment experiment = { setting, .writes = true };

	VEC_EACH(entry, profile->entries)
		if (!streq(entry->setting, setting))
			VEC_PUSH(experiment.left_alone, entry->setting);
	return experiment;
}

int experiments_find(struct host *host, const struct trial_request *trial, const struct workload *workload,
		     struct experiments *ret, struct trial_result *result, struct error *error)
{
	struct candidates candidates = { host, workload, result };
	struct request request = { .only = trial->only, .purpose = PURPOSE_TRIAL };
	struct outcome plan = { .command = COMMAND_PLAN };

	VEC_EACH(entry, trial->profile->entries) {
		if (!setting_is_under(entry->setting, LOGIN_LIMITS) || !limit_type_of(entry))
			continue;
		VEC_PUSH(candidates.left_alone, entry->setting);
		if (entry->enforce && setting_is_selected(trial->only, entry->setting))
			consider_limit(&candidates, entry);
	}
	request.left_alone = candidates.left_alone;
	if (engine_plan(host, trial->profile, &request, &plan, error) < 0)
		return -1;
	VEC_EACH(warning, plan.warnings)
		strv_add_once(&result->warnings, warning);
	VEC_FOREACH(item, plan.items)
		if (item->enforced && objection_in(item))
			leave_untried(&candidates, item->setting, objection_in(item));
	VEC_FOREACH(item, plan.items)
		if (item->is_waiting && !strv_contains(candidates.left_alone, item->setting))
			strv_add_once(&result->tried, item->setting);

	if (trial->each)
		VEC_EACH(setting, result->tried)
			VEC_PUSH(*ret, only_writing(trial->profile, setting));
	else if (result->tried.n + candidates.limits.n > 0)
		VEC_PUSH(*ret, { NULL, result->tried.n > 0, candidates.left_alone, candidates.limits });
	VEC_FOREACH(limit, candidates.limits) {
		VEC_PUSH(result->tried, limit->setting);
		if (trial->each)
			VEC_PUSH(*ret, { limit->setting, .limits = { limit, 1, 1 } });
	}
	return 0;
}
