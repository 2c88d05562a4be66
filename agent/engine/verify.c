/* verify: reads each resource once, and judges the claims on it. */
#include "engine/run.h"

int engine_verify(struct host *host, const struct profile *profile, const struct request *request,
		  struct outcome *outcome, struct error *error)
{
	struct run run = run_new(COMMAND_VERIFY, host, request, outcome);

	if (run_lay_out(&run, profile, error) < 0)
		return -1;

	for (enum phase phase = PHASE_MODULES; phase < PHASE_CHECKS; phase++)
		run_inspect(&run, phase);
	layout_find_withheld(host, &run.phases[PHASE_MAIN]);
	run_checks(&run);
	collect_items(&run);
	return 0;
}
