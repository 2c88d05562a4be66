/* plan: takes apply's steps up to its first write, guards included. */
#include "engine/run.h"

static void plan_phase(struct run *run, enum phase phase)
{
	run_inspect(run, phase);
	if (!layout_plan(run->host, &run->phases[phase]))
		return;
	run->outcome->changed = true;
	if (run->first_change > phase)
		run->first_change = phase;
}

int engine_plan(struct host *host, const struct profile *profile, const struct request *request,
		struct outcome *outcome, struct error *error)
{
	struct run run = run_new(COMMAND_PLAN, host, request, outcome);

	if (run_lay_out(&run, profile, error) < 0 || run_begin(&run, error) < 0)
		return -1;

	if (run.may->restores)
		prune_stale(&run);
	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++)
		plan_phase(&run, phase);
	if (run.may->checks)
		run_checks(&run);
	collect_items(&run);
	return 0;
}
