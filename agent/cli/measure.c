#include "report/measure.h"

#include "cli/cli.h"

int verb_measure(struct cli *cli, struct error *error)
{
	struct measurement measurement = { 0 };
	struct measured_gpus gpus = { 0 };
	int status = EXIT_OK;

	if (measure_choose_gpus(&cli->host, cli->options.text[OPTION_GPU], &gpus, &measurement.omissions, error) < 0)
		return -1;
	measure_host(&cli->host, gpus, &measurement);
	VEC_EACH(warning, measurement.warnings)
		outcome_warn(&cli->outcome, "%s", warning);
	VEC_FOREACH(omission, measurement.omissions)
		if (omission->is_failure)
			status = EXIT_TROUBLE;

	if (cli_json(cli)) {
		json_put_text(cli->json, "host", host_name(&cli->host));
		measurement_json(cli->json, &measurement);
	} else {
		measurement_text(&cli->out, &measurement);
	}
	return status;
}
