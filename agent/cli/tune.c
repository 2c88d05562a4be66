/* plan, apply, verify, revert and rollback: the verbs that run the engine. */
#include "cli/cli.h"
#include "enforce/apply.h"
#include "enforce/hold.h"
#include "enforce/inspect.h"
#include "enforce/reboot_file.h"
#include "enforce/undo.h"

int verb_plan(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_PLAN;
	if (enforce_plan(&cli->host, cli_argument(cli), &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	return cli_report(cli);
}

int verb_apply(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_APPLY;
	if (cli->has_rival_rounds)
		return error_set(error, EXIT_DRIFT, "another apply --every holds this host, so nothing was changed");
	if (cli->options.new_kernel && (cli_argument(cli) || cli->options.format != FORMAT_TEXT))
		return error_set(error, EXIT_USAGE, "--new-kernel takes neither a profile nor a format");
	if (cli->options.new_kernel)
		return enforce_new_kernel(&cli->host, cli->options.new_kernel, error);
	if ((options_have(&cli->options, OPTION(EVERY)) ? enforce_hold : enforce_apply)(
		    &cli->host, cli_argument(cli), &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	return cli_report(cli);
}

int verb_verify(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_VERIFY;
	if (enforce_verify(&cli->host, cli->options.arguments, &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	if (cli->options.reboot_file)
		reboot_file_update(&cli->host, cli->options.reboot_file, &cli->outcome);
	/* Metrics of the generation in force would otherwise hide a bad edit. */
	if (cli->options.format == FORMAT_PROMETHEUS)
		cli->outcome.circumstances.files_are_invalid =
			standing_files(&(struct standing){ &cli->host }, 0)->state == FILES_INVALID;
	return cli_report(cli);
}

int verb_revert(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_REVERT;
	cli->outcome.dry_run = cli->options.request.dry_run;
	if (enforce_revert(&cli->host, &cli->options.request, &cli->outcome, error) < 0)
		return -1;
	return cli_report(cli);
}

int verb_rollback(struct cli *cli, struct error *error)
{
	cli->outcome.command = COMMAND_ROLLBACK;
	cli->outcome.dry_run = cli->options.request.dry_run;
	if (enforce_rollback(&cli->host, str_or(cli_argument(cli), "@previous"), &cli->options.request, &cli->outcome,
			     error) < 0)
		return -1;
	return cli_report(cli);
}
