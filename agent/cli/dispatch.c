/* Finds the verb, checks the options against it, runs it, and delivers its result or its error. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/verbs.h"
#include "host/namespaces.h"
#include "report/report.h"
#include "state/host_store.h"
#include "util/io.h"

/* This is global only for on_exhaustion(), since memory can run out anywhere. */
static const struct cli *current;

static void __attribute__((noreturn)) on_exhaustion(void)
{
	bool may_have_written = current->outcome.began_writing;
	char json[256];

	output_diagnostic(may_have_written ?
				  "hosttune: out of memory; the original values are saved, so apply again or revert\n" :
				  "hosttune: out of memory\n");
	if (current->options.format == FORMAT_JSON) {
		snprintf(json, sizeof(json),
			 "{\"version\": %d, \"command\": null, \"exit_code\": %d, \"changed\": %s, \"error\": "
			 "{\"message\": \"out of memory\", \"file\": null, \"line\": null, \"column\": null}}\n",
			 REPORT_VERSION, EXIT_TROUBLE, may_have_written ? "true" : "false");
		io_write_all(STDOUT_FILENO, json, strlen(json));
	}
	_exit(EXIT_TROUBLE);
}

static int unknown_verb(const char *name, struct error *error)
{
	struct strv names = { 0 };
	const char *nearest;

	FOREACH_VERB(verb)
		VEC_PUSH(names, verb->name);
	nearest = str_nearest(name, strv_words(names));
	return error_set(error, EXIT_USAGE, "unknown verb '%s'; %s", name,
			 nearest ? str_fmt("did you mean '%s'?", nearest) : "see hosttune --help");
}

static int check_usage(const struct verb *verb, const struct options *options, struct error *error)
{
	uint64_t stray = options->given & ~(verb->options | COMMON_OPTIONS);

	if (stray & OPTION(DRY_RUN) && verb->run == verb_apply)
		return error_set(error, EXIT_USAGE, "apply does not take --dry-run; use `hosttune plan`");
	if (stray)
		return error_set(error, EXIT_USAGE, "%s does not take --%s", verb->name,
				 option_name((enum option_id)__builtin_ctzll(stray)));
	if (!(verb->formats & 1U << options->format))
		return error_set(error, EXIT_USAGE, "%s has no %s format", verb->name, format_name(options->format));
	if (options_have(options, OPTION(VERIFY)) && options->arguments.n && verb_find(options->arguments.at[0]))
		return error_set(error, EXIT_USAGE, "--verify stands for a verb, so it cannot go with %s",
				 options->arguments.at[0]);
	if (options_check_exclusions(options, error) < 0)
		return -1;
	if (options_have(options, OPTION(EVERY)) && strv_contains(options->arguments, "-"))
		return error_set(error, EXIT_USAGE,
				 "--every reads the profile in each round, so it needs a file or a name");
	if (options->arguments.n > 0 && verb->most == 0)
		return error_set(error, EXIT_USAGE,
				 "too many arguments: %s takes only options; see `hosttune %s --help`", verb->name,
				 verb->name);
	if (options->arguments.n < verb->least || options->arguments.n > verb->most)
		return error_set(error, EXIT_USAGE, "too %s arguments; usage: hosttune %s %s",
				 options->arguments.n < verb->least ? "few" : "many", verb->name, verb->arguments);
	return 0;
}

static int open_host(struct cli *cli, const struct verb *verb, struct error *error)
{
	const struct options *options = &cli->options;

	if (host_open(&cli->host, options->mode, options->root, &state_store, error) < 0 ||
	    (!verb->reads_no_state && host_check_tree(&cli->host, error) < 0))
		return -1;
	cli->host.timeout_ms = options->timeout_ms;
	VEC_EACH(fact, options->facts)
		if (facts_supply(&cli->host, fact, error) < 0)
			return -1;
	return 0;
}

static int deliver(struct cli *cli, int status, const struct error *error);

static int run_verb(struct cli *cli, struct error *error)
{
	const struct verb *verb = verb_find(cli->options.verb);

	if (options_have(&cli->options, OPTION(HOST)) && namespaces_join_host(error) < 0)
		return -1;
	return open_host(cli, verb, error) < 0 ? -1 : verb->run(cli, error);
}

static int run_round(struct cli *cli)
{
	struct error error = { 0 };

	return deliver(cli, run_verb(cli, &error), &error);
}

static int dispatch(struct cli *cli, struct error *error)
{
	const struct options *options = &cli->options;
	const struct verb *verb = verb_find(options->verb);
	int status;

	if (options_have(options, OPTION(HELP) | OPTION(VERSION)) || streq(options->verb, "help")) {
		buf_add(&cli->out, options_have(options, OPTION(VERSION)) ?
					   "hosttune " HOSTTUNE_VERSION "\n" :
					   verb_help(verb ? verb : verb_find(cli_argument(cli))));
		return EXIT_OK;
	}
	if (!options->verb) {
		if (options->format != FORMAT_JSON)
			output_diagnostic(verb_help(NULL));
		return error_set(error, EXIT_USAGE, "no verb was given");
	}
	if (!verb)
		return unknown_verb(options->verb, error);
	if (check_usage(verb, options, error) < 0 || output_check(options, error) < 0 ||
	    (options_have(options, OPTION(HOST)) && namespaces_check_host(error) < 0))
		return -1;
	if (!options_have(options, OPTION(EVERY)))
		return run_verb(cli, error);
	status = every_run(cli, run_round, error);
	if (status >= 0) /* the rounds have printed their own results */
		_exit(status);
	return status;
}

static int deliver_error(const struct cli *cli, const struct error *error)
{
	const struct options *options = &cli->options;
	static const char *(*const formats[N_FORMATS])(const char *command, const struct error *error) = {
		[FORMAT_JSON] = report_json_error,
		[FORMAT_JUNIT] = report_junit_error,
		[FORMAT_PROMETHEUS] = report_prometheus_error,
		[FORMAT_LINE] = report_line_error,
	};
	struct error ignored;

	if (every_is_news(cli, report_text_error(error)))
		output_diagnostic(report_text_error(error));
	if (options->format == FORMAT_LABELS)
		output_write(options, report_labels_error(error, options_labels_valid_s(options)), &ignored);
	if (options_have(options, OPTION(FROM_UNIT)))
		report_error_to_systemd(error);
	if (formats[options->format]) {
		const char *text = formats[options->format](verb_find(options->verb) ? options->verb : NULL, error);
		bool to_file = !output_is_stdout(options);

		if (!to_file || options->format == FORMAT_JSON)
			io_write_all(STDOUT_FILENO, text, strlen(text));
		/* An earlier run's result must not stay there as if it were this one's. */
		if (to_file)
			output_write(options, text, &ignored);
	}
	return streq(options->verb, "exec") ? MAX((int)error->code, EXIT_EXEC_FAILED) : (int)error->code;
}

static int deliver_result(struct cli *cli, int status)
{
	bool is_stdout = output_is_stdout(&cli->options);
	struct error error;
	/* Under --every, a round is printed only if it changed the host or differs from the previous round. */
	bool is_news = !cli->last_said ||
		       every_is_news(cli, str_fmt("%s%s", strv_join(cli->outcome.warnings, "\n"),
						  is_stdout ? buf_text(&cli->out) : "")) ||
		       cli->outcome.changed;

	if (cli->options.format != FORMAT_JSON && is_news)
		output_warnings(cli->outcome.warnings);
	if ((is_stdout && !is_news) || output_write(&cli->options, buf_text(&cli->out), &error) == 0)
		return status;
	output_diagnostic(report_text_error(&error));
	return status == EXIT_DRIFT ? status : (int)error.code;
}

static int deliver(struct cli *cli, int status, const struct error *error)
{
	host_close(&cli->host);
	if (cli->json) {
		json_put_list(cli->json, "warnings", cli->outcome.warnings);
		buf_add(&cli->out, json_format(cli->json, JSON_INDENT(1)));
	}
	return status < 0 ? deliver_error(cli, error) : deliver_result(cli, status);
}

int cli_main(int argc, char **argv)
{
	static struct cli cli = { .host.root_fd = -1 };
	struct error error = { 0 };
	int status;

	current = &cli;
	mem_on_exhaustion(on_exhaustion);
	json_setup();
	output_prepare();
	status = options_parse(argc, argv, &cli.options, &error);
	if (!streq(cli.options.verb, "exec")) { /* exec's command would inherit these settings */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
		cli.options.callers_umask = umask(022);
	}
	if (status == 0)
		status = dispatch(&cli, &error);
	return deliver(&cli, status, &error);
}
