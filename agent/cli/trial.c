#include "cli/cli.h"
#include "report/measure.h"
#include "report/report.h"
#include "util/utf8.h"

#define CLEAR_LINE "\r\033[K"
/* A line that wraps could not be cleared. */
#define PROGRESS_WIDTH 79

static const char *time_left(unsigned seconds)
{
	if (seconds == 0)
		return "";
	return seconds < 120 ? str_fmt(", about %u s left", seconds) :
			       str_fmt(", about %u min left", (seconds + 30) / 60);
}

static const char *progress_in_words(const struct trial_progress *progress)
{
	return utf8_printable(str_fmt("Run %zu of %zu%s: %s", progress->done + 1, progress->total,
				      time_left(progress->left_s), progress->what));
}

static void show_in_place(const struct trial_progress *progress)
{
	output_diagnostic(str_fmt(CLEAR_LINE "%s", utf8_shorten(progress_in_words(progress), PROGRESS_WIDTH)));
}

static void show_as_heading(const struct trial_progress *progress)
{
	output_diagnostic(str_fmt("hosttune: %s\n", progress_in_words(progress)));
}

/* The GPUs are chosen again for each run, since a job may have started on one meanwhile. */
static int run_probes(struct host *host, const char *named, bool is_first, struct trial_values *ret,
		      struct strv *warnings, struct error *error)
{
	struct measurement measurement = { 0 };
	struct measured_gpus gpus = { 0 };

	if (measure_choose_gpus(host, named, &gpus, &measurement.omissions, error) < 0)
		return -1;
	measure_host(host, gpus, &measurement);
	VEC_EACH(warning, measurement.warnings)
		if (is_first)
			strv_add_once(warnings, warning);
	VEC_FOREACH(omission, measurement.omissions)
		strv_add_once(warnings, str_fmt("not measured: %s: %s", omission->target, omission->why));
	VEC_FOREACH(figure, measurement.figures)
		if (figure->value > 0)
			VEC_PUSH(*ret, { figure_name(figure), metrics[figure->metric].unit, figure->value });
	return 0;
}

static int check_usage(const struct options *options, struct error *error)
{
	bool has_command = options->arguments.n > 1;

	if (options->n_before_dashes != 1)
		return error_set(
			error, EXIT_USAGE,
			"trial takes one profile, and a command only after --: hosttune trial PROFILE -- COMMAND...");
	if (options->text[OPTION_METRIC] && !has_command)
		return error_set(error, EXIT_USAGE, "--metric needs a command, after --");
	if (options->text[OPTION_GPU] && has_command)
		return error_set(
			error, EXIT_USAGE,
			"--gpu is for the probes; to bind a command, try `-- hosttune exec --gpu N -- COMMAND`");
	if (options->root && !has_command)
		return error_set(error, EXIT_USAGE,
				 "the probes would measure this machine and not the tree, so --root needs a command");
	return 0;
}

static struct trial_request request_of(const struct cli *cli, const struct profile *profile)
{
	const struct options *options = &cli->options;
	struct trial_request request = {
		.profile = profile,
		.only = options->request.only,
		.pairs = options->runs ? options->runs : TRIAL_USUAL_PAIRS,
		.each = options_have(options, OPTION(EACH)),
		.workload = { strv_from(strv_words(options->arguments) + 1), options->callers_umask,
			      options_have(options, OPTION(VERBOSE)) },
		.metric = options->text[OPTION_METRIC],
		.run_probes = run_probes,
		.gpus = options->text[OPTION_GPU],
		.on_writes = host_has(&cli->host, HAS_BUS) ? report_changes_to_systemd : NULL,
	};

	if (request.workload.shows_output)
		request.on_progress = show_as_heading;
	else if (isatty(STDERR_FILENO) && !options_have(options, OPTION(QUIET)) && !streq(getenv("TERM"), "dumb"))
		request.on_progress = show_in_place;
	return request;
}

int verb_trial(struct cli *cli, struct error *error)
{
	struct trial_result result = { 0 };
	struct trial_request request;
	struct profile profile;
	int r;

	if (check_usage(&cli->options, error) < 0 || cli_load_profile(cli, &cli->host, &profile, error) < 0)
		return -1;
	request = request_of(cli, &profile);
	cli->outcome.began_writing = true;
	r = trial_run(&cli->host, &request, &result, error);
	if (request.on_progress == show_in_place)
		output_diagnostic(CLEAR_LINE);
	VEC_EACH(warning, result.warnings)
		outcome_warn(&cli->outcome, "%s", warning);
	if (r < 0) {
		output_warnings(cli->outcome.warnings);
		return -1;
	}

	if (cli_json(cli)) {
		json_put_text(cli->json, "host", host_name(&cli->host));
		json_put_text(cli->json, "profile", profile.name);
		trial_json(cli->json, &result);
	} else {
		trial_text(&cli->out, &result);
	}
	return result.tried.n > 0 && result.rows.n == 0 ? EXIT_TROUBLE : EXIT_OK;
}
