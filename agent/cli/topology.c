#include "report/topology.h"

#include "cli/cli.h"

int verb_topology(struct cli *cli, struct error *error)
{
	struct topology topology = topology_read(&cli->host);

	if (topology.warning)
		outcome_warn(&cli->outcome, "%s", topology.warning);
	if (cli_json(cli)) {
		json_put_text(cli->json, "host", host_name(&cli->host));
		topology_json(cli->json, &cli->host, &topology);
	} else {
		topology_text(&cli->out, &cli->host, &topology);
		if (options_have(&cli->options, OPTION(VERBOSE)))
			topology_tree(&cli->out, &cli->host, &topology);
	}
	return cli->host.fault ? error_set(error, EXIT_TROUBLE, "%s", host_take_fault(&cli->host)) : EXIT_OK;
}
