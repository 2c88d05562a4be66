#include "cli/cli.h"
#include "enforce/choose_profile.h"
#include "host/job/job.h"
#include "report/doctor.h"
#include "report/ranks.h"
#include "report/report.h"
#include "state/host_store.h"
#include "util/clock.h"

const char *cli_argument(const struct cli *cli)
{
	return cli->options.arguments.n ? cli->options.arguments.at[0] : NULL;
}

int cli_open_nowhere(const struct cli *cli, struct host *host, struct error *error)
{
	host_open(host, HOST_NONE, NULL, &state_store, error);
	VEC_EACH(fact, cli->options.facts)
		if (facts_supply(host, fact, error) < 0)
			return -1;
	return 0;
}

int cli_load_profile(struct cli *cli, struct host *facts, struct profile *ret, struct error *error)
{
	const char *reference = cli_argument(cli);
	struct standing standing = { &cli->host };

	if (profile_is_generation(reference))
		standing = standing_read(&cli->host, &cli->outcome);
	standing.facts = facts;
	if (choose_profile(&standing, reference, PURPOSE_COMMAND, ret, error) < 0)
		return -1;
	outcome_set_profile(&cli->outcome, ret);
	return 0;
}

/* Only the JSON report shows these details, so they are read only for that format. */
static void describe_host(struct cli *cli)
{
	struct circumstances *circumstances = &cli->outcome.circumstances;

	cli->outcome.host = host_name(&cli->host);
	circumstances->time = clock_date();
	circumstances->kernel = host_kernel(&cli->host);
	circumstances->product = facts_get(&cli->host, "product");
}

static void add_text(struct cli *cli, struct text_style style)
{
	if (!cli->examination) {
		buf_fmt(&cli->out, "%s%s", style.unfolded ? report_ranks(&cli->outcome) : "",
			report_text(&cli->outcome, style));
		return;
	}
	buf_add(&cli->out, report_doctor(&cli->outcome, cli->examination, style));
	cli->outcome.warnings.n = 0; /* doctor's text includes the warnings */
}

int cli_report(struct cli *cli)
{
	static const char *(*const formats[N_FORMATS])(const struct outcome *outcome) = {
		[FORMAT_JSON] = report_json,
		[FORMAT_JUNIT] = report_junit,
		[FORMAT_PROMETHEUS] = report_prometheus,
		[FORMAT_LINE] = report_line,
	};
	const struct options *options = &cli->options;
	struct text_style style = { options_have(options, OPTION(VERBOSE)), output_wants_color(options) };

	if (jobs_were_chosen(&cli->host) && (style.unfolded || options->format == FORMAT_JSON))
		cli->outcome.ranks = ranks_describe(&cli->host);
	report_mask_credentials(&cli->outcome);
	if (options_have(options, OPTION(FROM_UNIT)))
		report_to_systemd(&cli->outcome);
	else if (host_has(&cli->host, HAS_BUS))
		report_changes_to_systemd(&cli->outcome);
	if (options->format == FORMAT_JSON)
		describe_host(cli);

	if (options->format == FORMAT_LABELS)
		buf_add(&cli->out, report_labels(&cli->outcome, options_labels_valid_s(options)));
	else if (formats[options->format])
		buf_add(&cli->out, formats[options->format](&cli->outcome));
	else if (!options_have(options, OPTION(QUIET)) || options->text[OPTION_OUTPUT])
		add_text(cli, style);
	else if (!options_have(options, OPTION(FROM_UNIT))) /* a unit's failures go to the system journal */
		output_diagnostic(report_text_failures(&cli->outcome));
	return (int)outcome_exit_code(&cli->outcome);
}

json_t *cli_json(struct cli *cli)
{
	if (!cli->json && cli->options.format == FORMAT_JSON)
		cli->json = json_pack("{si ss}", "version", REPORT_VERSION, "command", cli->options.verb);
	return cli->json;
}
