/* The verbs that run the engine, and yield a report. */
#include "cli/cli.h"
#include "enforce/boot_try.h"
#include "enforce/enforce.h"
#include "enforce/reboot_file.h"
#include "enforce/standing.h"
#include "host/job/job.h"
#include "report/labels.h"

static int run(struct cli *cli, enum command command, enforce_verb_fn *verb, struct error *error)
{
	cli->outcome.command = command;
	cli->outcome.dry_run = cli->options.request.dry_run;
	return verb(&cli->host, cli_argument(cli), &cli->options.request, &cli->outcome, error) < 0 ? -1 :
												      cli_report(cli);
}

int verb_plan(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_PLAN, enforce_plan, error);
}

int verb_apply(struct cli *cli, struct error *error)
{
	const char *new_kernel = cli->options.text[OPTION_NEW_KERNEL];
	bool confirms = options_have(&cli->options, OPTION(CONFIRM_BOOT));

	if (cli->has_rival_rounds)
		return error_set(error, EXIT_DRIFT, "another apply --every holds this host, so nothing was changed");
	if ((new_kernel || confirms) && (cli_argument(cli) || cli->options.format != FORMAT_TEXT))
		return error_set(error, EXIT_USAGE, "--%s takes neither a profile nor a format",
				 option_name(confirms ? OPTION_CONFIRM_BOOT : OPTION_NEW_KERNEL));
	if (confirms)
		return boot_try_confirm(&cli->host, cli->options.request.wait_ms, &cli->out, error);
	if (new_kernel)
		return enforce_new_kernel(&cli->host, new_kernel, error);
	return run(cli, COMMAND_APPLY, cli->options.every_ms ? enforce_hold : enforce_apply, error);
}

/*
 * A rollout waits only for the settings that the profile writes. It also waits for a pending reboot, since a boot
 * section can still fail its try.
 */
static void count_only_writes(struct outcome *outcome)
{
	VEC_FOREACH(item, outcome->items)
		item->warn_only |=
			!item->enforced || (item->status == STATUS_PENDING && !streq(item->action, "reboot"));
}

int verb_verify(struct cli *cli, struct error *error)
{
	const char *reboot_file = cli->options.text[OPTION_REBOOT_FILE];
	bool is_rollout = options_have(&cli->options, OPTION(ROLLOUT));
	enum truth healthy = TRUTH_UNKNOWN;
	int status;

	cli->outcome.command = COMMAND_VERIFY;
	if (cli_choose_jobs(cli, false, error) < 0 ||
	    enforce_verify(&cli->host, cli->options.arguments, &cli->options.request, &cli->outcome, &healthy, error) <
		    0)
		return -1;
	if (jobs_were_chosen(&cli->host) && !cli->host.jobs->is_judged)
		return error_set(error, EXIT_USAGE,
				 "processes were named, but %s has no check on them; verify the profile job",
				 cli->outcome.profile);
	if (reboot_file)
		reboot_file_update(&cli->host, reboot_file, &cli->outcome);
	/*
	 * The metrics describe the generation in force, so without this they would hide an invalid edit of the files.
	 */
	if (cli->options.format == FORMAT_PROMETHEUS)
		cli->outcome.circumstances.files_are_invalid =
			standing_files(&(struct standing){ &cli->host, &cli->host }, 0)->state == FILES_INVALID;
	if (is_rollout)
		count_only_writes(&cli->outcome);
	status = cli_report(cli);
	if (cli->options.format == FORMAT_LABELS && strv_contains(cli->options.arguments, PROFILE_HEALTH))
		buf_add(&cli->out, labels_of_health(healthy));
	return is_rollout && outcome_is_vacuous(&cli->outcome) ? EXIT_OK : status;
}

int verb_revert(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_REVERT, enforce_revert, error);
}

int verb_rollback(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_ROLLBACK, enforce_rollback, error);
}

int verb_enable(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_ENABLE, enforce_enable, error);
}

int verb_disable(struct cli *cli, struct error *error)
{
	return run(cli, COMMAND_DISABLE, enforce_disable, error);
}
