/* enable and disable. */
#include "enforce/enable.h"

#include "cli/cli.h"

int verb_enable(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_ENABLE;
	if (enforce_enable(&cli->host, cli_argument(cli), options_have(&cli->options, OPTION(NOW)),
			   &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	return cli_report(cli);
}

int verb_disable(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_DISABLE;
	return enforce_disable(&cli->host, &cli->options.request, &cli->outcome, error) < 0 ? -1 : cli_report(cli);
}
