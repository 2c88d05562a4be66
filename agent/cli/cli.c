/* Finds the verb, checks the options against it, runs it, and delivers its result or its error. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "host/namespaces.h"
#include "report/report.h"
#include "state/host_store.h"
#include "util/io.h"

#define EVERYWHERE                                                                                             \
	(OPTION(FORMAT) | OPTION(OUTPUT) | OPTION(TIMEOUT) | OPTION(VERBOSE) | OPTION(QUIET) | OPTION(COLOR) | \
	 OPTION(HELP) | OPTION(VERSION))
#define ON_A_HOST (OPTION(ROOT) | OPTION(HOST) | OPTION(FACT))
#define ON_ANY (ON_A_HOST | OPTION(IMAGE))
#define ON_SETTINGS (ON_ANY | OPTION(ONLY))

#define ON_JOBS (OPTION(PID) | OPTION(JOB) | OPTION(CONTAINER) | OPTION(GPU) | OPTION(DEVICE))

#define TEXT_ONLY (1U << FORMAT_TEXT)
#define TEXT_OR_JSON (1U << FORMAT_TEXT | 1U << FORMAT_JSON)
#define ANY_FORMAT ((1U << FORMAT_LABELS) - 1)

static const struct verb {
	const char *name;
	const char *arguments;
	size_t least, most; /* arguments */
	uint64_t options;
	unsigned formats;
	bool reads_no_state; /* so --root need not hold any */
	verb_fn *run;
	const char *help;
} verbs[] = {
	{ "doctor", "", 0, 0, ON_A_HOST | ON_JOBS, ANY_FORMAT, false, verb_doctor,
	  "say what is wrong with this host and its GPU jobs; change nothing" },
	{ "plan", "[PROFILE]", 0, 1, ON_SETTINGS | OPTION(PRUNE) | OPTION(STRICT) | OPTION(DISRUPTIVE) | OPTION(RETRY),
	  ANY_FORMAT, false, verb_plan, "show what apply would change; write nothing" },
	{ "apply", "[PROFILE]", 0, 1,
	  ON_SETTINGS | OPTION(ATOMIC) | OPTION(DISRUPTIVE) | OPTION(PRUNE) | OPTION(RELOAD) | OPTION(WAIT) |
		  OPTION(REFRESH) | OPTION(EARLY) | OPTION(NICS) | OPTION(FROM_UNIT) | OPTION(NEW_KERNEL) |
		  OPTION(EVERY) | OPTION(RETRY) | OPTION(CONFIRM_BOOT),
	  ANY_FORMAT, false, verb_apply, "write what differs, and read it back" },
	{ "verify", "[PROFILE...]", 0, SIZE_MAX,
	  ON_SETTINGS | ON_JOBS | OPTION(STRICT) | OPTION(VERIFY) | OPTION(EVERY) | OPTION(REBOOT_FILE) |
		  OPTION(ROLLOUT),
	  ANY_FORMAT | 1U << FORMAT_LABELS, false, verb_verify, "check that the profile is in effect" },
	{ "revert", "", 0, 0, ON_SETTINGS | OPTION(LAST) | OPTION(DRY_RUN) | OPTION(RELOAD) | OPTION(DISRUPTIVE),
	  ANY_FORMAT, false, verb_revert, "restore what hosttune has written in this boot" },
	{ "status", "", 0, 0, ON_A_HOST, TEXT_OR_JSON, true, verb_status,
	  "say what is in force, whether it is being held, and what waits" },
	{ "history", "", 0, 0, OPTION(ROOT) | OPTION(HOST) | OPTION(ONLY), TEXT_OR_JSON, true, verb_history,
	  "list the runs that wrote, newest first" },
	{ "rollback", "[@N]", 0, 1, ON_A_HOST | OPTION(DRY_RUN) | OPTION(RELOAD) | OPTION(DISRUPTIVE), ANY_FORMAT,
	  false, verb_rollback, "put an earlier generation in force; by default, one step back" },
	{ "enable", "[PROFILE]", 0, 1,
	  ON_ANY | OPTION(PRUNE) | OPTION(RELOAD) | OPTION(NOW) | OPTION(DISRUPTIVE) | OPTION(RETRY), ANY_FORMAT, false,
	  verb_enable, "enforce the profile from the next boot on" },
	{ "disable", "", 0, 0, ON_ANY | OPTION(RELOAD), ANY_FORMAT, false, verb_disable,
	  "stop enforcing at boot; remove the drop-ins and the boot section" },
	{ "validate", "[PROFILE]", 0, 1, ON_ANY, TEXT_OR_JSON, true, verb_validate, "check the profile alone" },
	{ "show", "[PROFILE]", 0, 1, ON_SETTINGS, TEXT_OR_JSON, true, verb_show,
	  "print the merged profile, with each value's source" },
	{ "list", "", 0, 0, ON_ANY, TEXT_OR_JSON, true, verb_list, "list the profiles on offer, and the generations" },
	{ "explain", "[SETTING]", 0, 1, ON_A_HOST, TEXT_OR_JSON, true, verb_explain,
	  "say what a setting does, its values and its risks" },
	{ "topology", "", 0, 0, ON_A_HOST, TEXT_OR_JSON, false, verb_topology,
	  "show the nodes, GPUs and NICs, and how they are connected" },
	{ "exec", "-- COMMAND...", 1, SIZE_MAX, OPTION(ROOT) | OPTION(GPU) | OPTION(DEVICE), TEXT_ONLY, false,
	  verb_exec, "run on the CPUs and memory beside --gpu or --device" },
	{ "measure", "", 0, 0, OPTION(HOST) | OPTION(GPU), TEXT_OR_JSON, false, verb_measure,
	  "time wake-ups, memory and copies to the GPUs; change nothing" },
	{ "trial", "PROFILE [-- COMMAND...]", 1, SIZE_MAX,
	  OPTION(ROOT) | OPTION(FACT) | OPTION(ONLY) | OPTION(RUNS) | OPTION(METRIC) | OPTION(EACH) | OPTION(GPU),
	  TEXT_OR_JSON, false, verb_trial, "show what a profile does for a command, and leave the host as it was" },
	{ "snapshot", "DIR", 1, 1, ON_A_HOST, TEXT_OR_JSON, false, verb_snapshot,
	  "save what hosttune reads, for --root and diff" },
	{ "inventory", "", 0, 0, ON_A_HOST, TEXT_OR_JSON, false, verb_inventory,
	  "print all that diff compares, as one line of JSON" },
	{ "diff", "PATH...", 1, SIZE_MAX, OPTION(ROOT) | OPTION(EXPECT), TEXT_OR_JSON, false, verb_diff,
	  "show how hosts differ; a single one is compared with this host" },
	{ "export", "", 0, 0, ON_A_HOST | OPTION(ONLY), TEXT_ONLY, false, verb_export,
	  "print this host's state as a profile" },
	{ "import", "FILE", 1, 1, OPTION(ROOT), TEXT_ONLY, true, verb_import,
	  "print a TuneD profile, sysctl.conf or limits.conf as a profile" },
};

#define FOREACH_VERB(verb) for (const struct verb *verb = verbs; verb < verbs + ELEMENTSOF(verbs); verb++)

/* For the one error that can strike anywhere. */
static const struct cli *current;

static void __attribute__((noreturn)) on_exhaustion(void)
{
	bool may_have_written = current->outcome.began_writing;
	char json[256];

	output_diagnostic(may_have_written ? "hosttune: out of memory; what was written is in the journal\n" :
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

static const char *formats_of(const struct verb *verb)
{
	struct strv names = { 0 };

	for (enum format format = 0; format < N_FORMATS; format++)
		if (verb->formats & 1U << format)
			VEC_PUSH(names, format_name(format));
	return strv_join(names, ", ");
}

static const char *help(const struct verb *only)
{
	struct buf out = { 0 };

	if (only)
		return str_fmt("Usage: hosttune %s [OPTION]... %s\n  %s\n\n%s\nOf the formats, it has %s.\n",
			       only->name, only->arguments, only->help,
			       options_help((only->options | EVERYWHERE) & ~(OPTION(VERIFY) | OPTION(VERSION))),
			       formats_of(only));

	buf_add(&out, "Usage: hosttune VERB [OPTION]... [ARGUMENT]\nMake a Linux GPU host match a profile, and prove "
		      "it.\n\n");
	FOREACH_VERB(verb)
		buf_fmt(&out, "  %-20s %s\n",
			str_fmt("%s %s", verb->name, str_until(verb->arguments, verb->run == verb_trial ? " " : "")),
			verb->help);
	buf_fmt(&out, "\n%s\n", options_help(UINT64_MAX));
	buf_add(&out, "PROFILE is a name, a path, - for standard input, or a generation (@N, @current, "
		      "@previous);\nwithout one, " PROFILE_CONFIGURED ".\n"
		      "Exit status: 0 done, 1 drift or failure, 2 bad usage or profile, 3 pending, 4 could not tell.\n"
		      "Start with: hosttune doctor. See hosttune(8) and hosttune-profile(5).\n");
	return buf_text(&out);
}

static const struct verb *find_verb(const char *name)
{
	FOREACH_VERB(verb)
		if (streq(verb->name, name))
			return verb;
	return NULL;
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
	uint64_t stray = options->given & ~(verb->options | EVERYWHERE);

	if (stray)
		return error_set(error, EXIT_USAGE, "%s does not take --%s", verb->name,
				 option_name((enum option_id)__builtin_ctzll(stray)));
	if (!(verb->formats & 1U << options->format))
		return error_set(error, EXIT_USAGE, "%s has no %s format", verb->name, format_name(options->format));
	if (options_have(options, OPTION(VERIFY)) && options->arguments.n && find_verb(options->arguments.at[0]))
		return error_set(error, EXIT_USAGE, "--verify stands for a verb, so it cannot go with %s",
				 options->arguments.at[0]);
	if (options_check_exclusions(options, error) < 0)
		return -1;
	if (options_have(options, OPTION(EVERY)) && strv_contains(options->arguments, "-"))
		return error_set(error, EXIT_USAGE,
				 "--every reads the profile in each round, so it needs a file or a name");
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
	const struct verb *verb = find_verb(cli->options.verb);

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
	const struct verb *verb = find_verb(options->verb);
	int status;

	if (options_have(options, OPTION(HELP) | OPTION(VERSION)) || streq(options->verb, "help")) {
		buf_add(&cli->out, options_have(options, OPTION(VERSION)) ?
					   "hosttune " HOSTTUNE_VERSION "\n" :
					   help(verb ? verb : find_verb(cli_argument(cli))));
		return EXIT_OK;
	}
	if (!options->verb) {
		if (options->format != FORMAT_JSON)
			output_diagnostic(help(NULL));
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
	if (status >= 0) /* the rounds have said all there is */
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
		const char *text = formats[options->format](find_verb(options->verb) ? options->verb : NULL, error);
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
	/* A pod's log has a round only if it differs from the one before. */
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
	if (!streq(cli.options.verb, "exec")) { /* whose command would inherit these */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
		cli.callers_umask = umask(022);
	}
	if (status == 0)
		status = dispatch(&cli, &error);
	return deliver(&cli, status, &error);
}
