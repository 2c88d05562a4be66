#include "cli/cli.h"
#include "report/report.h"
#include "settings/setting.h"
#include "util/json.h"

const char *cli_argument(const struct cli *cli)
{
	return cli->options.arguments.n ? cli->options.arguments.at[0] : NULL;
}

int cli_open_nowhere(const struct cli *cli, struct host *host, struct error *error)
{
	host_open(host, HOST_NONE, NULL, error);
	VEC_EACH(fact, cli->options.facts)
		if (facts_supply(host, fact, error) < 0)
			return -1;
	return 0;
}

int cli_load_profile(struct cli *cli, struct host *facts, struct profile *ret, struct error *error)
{
	if (profile_load(&cli->host, facts, settings_keys(), cli_argument(cli), ret, error) < 0)
		return -1;
	cli->outcome.profile = ret->name;
	VEC_EACH(warning, ret->warnings)
		outcome_warn(&cli->outcome, "%s", warning);
	return 0;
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

	if (options->request.from_unit)
		report_to_systemd(&cli->outcome);
	cli->outcome.host = options->format == FORMAT_JSON ? host_name(&cli->host) : "";
	if (formats[options->format])
		buf_add(&cli->out, formats[options->format](&cli->outcome));
	else if (!options_have(options, OPTION(QUIET)) || options->output)
		buf_add(&cli->out, report_text(&cli->outcome, style));
	return (int)outcome_exit_code(&cli->outcome);
}

json_t *cli_json_begin(const struct cli *cli)
{
	json_t *root = json_object();

	json_put_number(root, "version", REPORT_VERSION);
	json_put_text(root, "command", cli->options.verb);
	return root;
}

void cli_json_end(struct cli *cli, json_t *root)
{
	json_put_list(root, "warnings", cli->outcome.warnings);
	buf_add(&cli->out, json_format(root, JSON_INDENT(1)));
	json_decref(root);
}
