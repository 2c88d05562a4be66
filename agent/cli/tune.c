/* plan, apply, verify and revert: the verbs that run the engine. */
#include "cli/cli.h"
#include "deploy/image.h"
#include "deploy/rivals.h"

static int run(struct cli *cli, enum command command, struct error *error)
{
	struct profile profile;

	cli->outcome.command = cli->options.request.command = command;
	if (cli_load_profile(cli, &cli->host, &profile, error) < 0 ||
	    engine_run(&cli->host, &profile, &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	if (command != COMMAND_APPLY && cli->host.mode == HOST_IMAGE && cli->options.request.only.n == 0)
		image_report(&cli->host, &profile, &cli->outcome);
	if (command != COMMAND_APPLY)
		rivals_report(&cli->host, &profile, cli->options.request.only, &cli->outcome);
	return cli_report(cli);
}

int verb_plan(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_PLAN, error);
}

int verb_apply(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_APPLY, error);
}

int verb_verify(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_VERIFY, error);
}

int verb_revert(struct cli *cli, struct error *error)
{
	cli->outcome.command = cli->options.request.command = COMMAND_REVERT;
	cli->outcome.dry_run = cli->options.request.dry_run;
	if (engine_revert(&cli->host, &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	return cli_report(cli);
}
