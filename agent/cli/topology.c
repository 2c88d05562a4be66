#include "report/topology.h"

#include "cli/cli.h"
#include "util/json.h"

int verb_topology(struct cli *cli, struct error *error)
{
	struct topology topology = topology_read(&cli->host);

	if (topology.warning)
		outcome_warn(&cli->outcome, "%s", topology.warning);
	if (cli->options.format == FORMAT_JSON) {
		json_t *root = cli_json_begin(cli);

		json_put_text(root, "host", host_name(&cli->host));
		topology_json(root, &cli->host, &topology);
		cli_json_end(cli, root);
	} else {
		topology_text(&cli->out, &cli->host, &topology);
		if (options_have(&cli->options, OPTION(VERBOSE)))
			topology_tree(&cli->out, &cli->host, &topology);
	}
	return cli->host.fault ? error_set(error, EXIT_TROUBLE, "%s", host_take_fault(&cli->host)) : EXIT_OK;
}
