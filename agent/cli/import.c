#include "import/import.h"
#include "cli/cli.h"

int verb_import(struct cli *cli, struct error *error)
{
	int lost = import_profile(&cli->host, cli_argument(cli), &cli->out, error);

	if (lost > 0)
		outcome_warn(&cli->outcome, "%d line%s could not be carried over; see NOT IMPORTED in the profile",
			     lost, lost == 1 ? "" : "s");
	return lost < 0 ? -1 : lost > 0 ? EXIT_DRIFT : EXIT_OK;
}
