#include "inventory/snapshot.h"

#include "cli/cli.h"
#include "host/system/slurm.h"
#include "report/topology.h"
#include "rivals/sources.h"
#include "util/utf8.h"

static void read_topology_and_rivals(struct host *host)
{
	struct topology topology = topology_read(host);

	topology_text(NEW(struct buf), host, &topology);
	topology_tree(NEW(struct buf), host, &topology);
	rivals_find(host, true);
	slurm_memlock_read(host, NULL);
}

int verb_snapshot(struct cli *cli, struct error *error)
{
	struct snapshot snapshot;
	int status;

	if (snapshot_take(&cli->host, cli_argument(cli), read_topology_and_rivals, &snapshot, error) < 0)
		return -1;
	VEC_EACH(problem, snapshot.unread)
		outcome_warn(&cli->outcome, "%s", problem);
	status = snapshot.unread.n ? EXIT_TROUBLE : EXIT_OK;

	if (cli_json(cli)) {
		json_put_number(cli->json, "exit_code", status);
		json_put_number(cli->json, "files", (long long)snapshot.files);
	} else if (!options_have(&cli->options, OPTION(QUIET))) {
		buf_fmt(&cli->out, "saved %zu files in %s\n", snapshot.files, utf8_printable(cli_argument(cli)));
	}
	return status;
}
