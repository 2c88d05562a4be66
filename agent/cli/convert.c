/* import and export: the verbs that print a new profile. */
#include "cli/cli.h"
#include "convert/export.h"
#include "convert/import.h"

int verb_import(struct cli *cli, struct error *error)
{
	int lost = import_profile(&cli->host, cli_argument(cli), &cli->out, error);

	if (lost > 0)
		outcome_warn(&cli->outcome, "%d line%s could not be carried over; see NOT IMPORTED in the profile",
			     lost, lost == 1 ? "" : "s");
	return lost < 0 ? -1 : lost > 0 ? EXIT_DRIFT : EXIT_OK;
}

int verb_export(struct cli *cli, struct error *error)
{
	struct strv unread;

	if (engine_check_sections(cli->options.request.only, error) < 0)
		return -1;
	unread = export_profile(&cli->host, cli->options.request.only, &cli->out);

	VEC_EACH(problem, unread)
		outcome_warn(&cli->outcome, "%s", problem);
	return unread.n ? EXIT_TROUBLE : EXIT_OK;
}
