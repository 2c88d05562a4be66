#include <getopt.h>

#include "cli/options.h"
#include "trial/trial.h"
#include "util/number.h"

#define FIRST_ID 256 /* what getopt_long() returns for option 0 */
#define MAX_SECONDS 86400

static const struct option_row {
	const char *name;
	const char *argument;
	const char *help; /* NULL keeps it out of the help and of completion */
} rows[N_OPTIONS] = {
	[OPTION_NOW] = { "now", NULL, "apply the profile now, too" },
	[OPTION_ONLY] = { "only", "KEY[,KEY]", "only these settings or sections" },
	[OPTION_DRY_RUN] = { "dry-run", NULL, "show what would change, and write nothing" },
	[OPTION_LAST] = { "last", NULL, "undo only the latest run that changed something" },
	[OPTION_DISRUPTIVE] = { "disruptive", NULL, "allow writes that take a link, device or route away" },
	[OPTION_ATOMIC] = { "atomic", NULL, "if one setting fails, undo them all" },
	[OPTION_PRUNE] = { "prune", NULL, "also undo what other profiles have set" },
	[OPTION_RELOAD] = { "reload", NULL, "reload systemd if a new limit is waiting for that" },
	[OPTION_RETRY] = { "retry", NULL, "try boot arguments again after their boot has failed" },
	[OPTION_WAIT] = { "wait", "SECONDS", "give required devices and keys that long to appear" },
	[OPTION_STRICT] = { "strict", NULL, "count what is absent or not running as drift" },
	[OPTION_JOB] = { "job", "ID", "check that Slurm job" },
	[OPTION_PID] = { "pid", "N", "check that process, and those below it" },
	[OPTION_CONTAINER] = { "container", "ID", "check that container, or the pod with that UID" },
	[OPTION_GPU] = { "gpu", "N[,N...]", "the GPUs, by number; exec also takes local-rank" },
	[OPTION_DEVICE] = { "device", "SELECTOR", "the devices that the job works with" },
	[OPTION_RUNS] = { "runs", "N", "how many pairs of runs to make (default 5)" },
	[OPTION_METRIC] = { "metric", "REGEX", "compare the number that it captures, not the time" },
	[OPTION_EACH] = { "each", NULL, "try one setting at a time" },
	[OPTION_EXPECT] = { "expect", "HOSTLIST", "name those of these hosts that gave no inventory" },
	[OPTION_EVERY] = { "every", "SECONDS", "repeat until SIGTERM, as in a pod" },
	[OPTION_REBOOT_FILE] = { "reboot-file", "FILE", "keep that file on the host while a reboot is needed" },
	[OPTION_ROOT] = { "root", "DIR", "work on a snapshot or a mounted host, not this host" },
	[OPTION_IMAGE] = { "image", "DIR", "work on an OS tree that has not booted" },
	[OPTION_HOST] = { "host", NULL, "from a privileged container, work on its host" },
	[OPTION_FACT] = { "fact", "KEY=VALUE", "supply a fact that the profile's 'when' tests" },
	[OPTION_TIMEOUT] = { "timeout", "SECONDS", "how long to wait for systemd or a driver (default 30)" },
	[OPTION_FORMAT] = { "format", "FORMAT", "text or another format" },
	[OPTION_OUTPUT] = { "output", "FILE", "write the result there, atomically" },
	[OPTION_COLOR] = { "color", "WHEN", "auto, always or never" },
	[OPTION_VERBOSE] = { "verbose", NULL, "(-v) show more" },
	[OPTION_QUIET] = { "quiet", NULL, "(-q) show only warnings and errors" },
	/* Only hosttune's own units, hooks and Helm chart pass these options. */
	[OPTION_REFRESH] = { "refresh" },
	[OPTION_EARLY] = { "early" },
	[OPTION_NICS] = { "nics" },
	[OPTION_FROM_UNIT] = { "from-unit" },
	[OPTION_NEW_KERNEL] = { "new-kernel", "VERSION" },
	[OPTION_CONFIRM_BOOT] = { "confirm-boot" },
	[OPTION_ROLLOUT] = { "rollout" },
	/* These options stand in place of a verb. */
	[OPTION_VERIFY] = { "verify" },
	[OPTION_HELP] = { "help" },
	[OPTION_VERSION] = { "version" },
};

#define HOW_TO_WRITE (OPTION(ATOMIC) | OPTION(DISRUPTIVE) | OPTION(PRUNE) | OPTION(RETRY))
#define WHEN_TO_WRITE (OPTION(REFRESH) | OPTION(EARLY) | OPTION(NICS) | OPTION(FROM_UNIT) | OPTION(EVERY))

/* Options that cannot go together. */
static const struct exclusion {
	enum option_id option;
	uint64_t others;
	const char *verb; /* NULL for any */
} exclusions[] = {
	{ OPTION_HOST, OPTION(ROOT) | OPTION(IMAGE) },
	{ OPTION_IMAGE, OPTION(NOW) | OPTION(REFRESH) | OPTION(EARLY) | OPTION(NICS) | OPTION(EVERY) },
	{ OPTION_REFRESH, HOW_TO_WRITE | OPTION(EARLY) },
	{ OPTION_EARLY, HOW_TO_WRITE | OPTION(RELOAD) | OPTION(WAIT) },
	{ OPTION_NICS, HOW_TO_WRITE | OPTION(RELOAD) | OPTION(REFRESH) | OPTION(EARLY) | OPTION(ONLY) },
	{ OPTION_EVERY, OPTION(ONLY) | OPTION(REFRESH) | OPTION(EARLY) | OPTION(NICS) | OPTION(FROM_UNIT), "apply" },
	{ OPTION_NEW_KERNEL, HOW_TO_WRITE | WHEN_TO_WRITE | OPTION(ONLY) | OPTION(RELOAD) | OPTION(WAIT) },
	{ OPTION_CONFIRM_BOOT, HOW_TO_WRITE | WHEN_TO_WRITE | OPTION(ONLY) | OPTION(RELOAD) | OPTION(NEW_KERNEL) },
	{ OPTION_RETRY, WHEN_TO_WRITE },
	{ OPTION_ROLLOUT, OPTION(EVERY) | OPTION(IMAGE) },
	{ OPTION_PID, OPTION(JOB) | OPTION(CONTAINER) | OPTION(ROOT) | OPTION(IMAGE) },
	{ OPTION_JOB, OPTION(CONTAINER) | OPTION(ROOT) | OPTION(IMAGE) },
	{ OPTION_CONTAINER, OPTION(ROOT) | OPTION(IMAGE) },
	{ OPTION_GPU, OPTION(DEVICE), "doctor" },
	{ OPTION_GPU, OPTION(DEVICE), "verify" },
};

static const char *const format_names[N_FORMATS + 1] = { "text", "json", "junit", "prometheus", "line", "labels" };
static const char *const color_modes[] = { "auto", "always", "never", NULL };

const char *option_name(enum option_id id)
{
	return rows[id].name;
}

const char *format_name(enum format format)
{
	return format_names[format];
}

const char *option_help(enum option_id id, const char *text)
{
	const struct option_row *row = &rows[id];

	if (!row->help)
		return "";
	return str_fmt("  --%-18s %s\n", str_fmt("%s %s", row->name, str_or(row->argument, "")),
		       str_or(text, row->help));
}

static int parse_seconds(enum option_id id, const char *text, unsigned *ret_ms, struct error *error)
{
	char *end;
	double seconds = strtod(text, &end);

	if (!str_only(text, DIGITS ".") || seconds > MAX_SECONDS || *end)
		return error_set(error, EXIT_USAGE, "--%s takes a number of seconds from 0 to %d, not '%s'",
				 rows[id].name, MAX_SECONDS, text);
	*ret_ms = (unsigned)(seconds * 1000);
	return 0;
}

static int parse_runs(const char *text, unsigned *ret, struct error *error)
{
	uint64_t pairs = number_or(text, 0);

	if (pairs < 2 || pairs > TRIAL_MOST_PAIRS)
		return error_set(error, EXIT_USAGE, "--runs takes a number of pairs from 2 to %d, not '%s'",
				 TRIAL_MOST_PAIRS, text);
	*ret = (unsigned)pairs;
	return 0;
}

static int parse_word(enum option_id id, const char *text, const char *const *words, struct error *error)
{
	for (int i = 0; words[i]; i++)
		if (streq(words[i], text))
			return i;
	return error_set(error, EXIT_USAGE, "--%s takes %s, not '%s'", rows[id].name,
			 strv_alternatives(strv_from(words)), text);
}

static int add_only(struct options *options, const char *text, struct error *error)
{
	struct strv keys = str_split(text, ", ");

	VEC_EACH(key, keys)
		VEC_PUSH(options->request.only, key);
	return keys.n ? 0 : error_set(error, EXIT_USAGE, "--only needs a setting or a section");
}

static int set_root(struct options *options, enum host_mode mode, const char *dir, struct error *error)
{
	if (options->root)
		return error_set(error, EXIT_USAGE, "give only one directory to work on");
	options->mode = mode;
	options->root = dir;
	return 0;
}

static int take_value(struct options *options, enum option_id id, const char *text, struct error *error)
{
	int index;

	/* An unset shell variable must not turn --root "$dir" into this host. */
	if (!*text)
		return error_set(error, EXIT_USAGE, "--%s was given an empty %s", rows[id].name, rows[id].argument);

	if (options->text[id] && (id == OPTION_PID || id == OPTION_JOB || id == OPTION_CONTAINER))
		return error_set(error, EXIT_USAGE, "give --%s only once", rows[id].name);
	options->text[id] = text;
	switch (id) {
	case OPTION_ROOT:
		return set_root(options, HOST_TREE, text, error);
	case OPTION_IMAGE:
		return set_root(options, HOST_IMAGE, text, error);
	case OPTION_FACT:
		VEC_PUSH(options->facts, text);
		return 0;
	case OPTION_FORMAT:
		index = parse_word(id, text, format_names, error);
		if (index >= 0)
			options->format = (enum format)index;
		return index;
	case OPTION_RUNS:
		return parse_runs(text, &options->runs, error);
	case OPTION_PID:
	case OPTION_JOB:
		return str_only(text, DIGITS) && number_or(text, 0) > 0 &&
				       number_or(text, 0) <= (id == OPTION_PID ? INT32_MAX : UINT32_MAX) ?
			       0 :
			       error_set(error, EXIT_USAGE, "--%s takes a number, as %s prints it, not '%s'",
					 rows[id].name, id == OPTION_PID ? "ps" : "`squeue -o %A`", text);
	case OPTION_ONLY:
		return add_only(options, text, error);
	case OPTION_TIMEOUT:
		return parse_seconds(id, text, &options->timeout_ms, error);
	case OPTION_WAIT:
		return parse_seconds(id, text, &options->request.wait_ms, error);
	case OPTION_EVERY:
		if (parse_seconds(id, text, &options->every_ms, error) < 0)
			return -1;
		return options->every_ms ? 0 :
					   error_set(error, EXIT_USAGE, "--every needs a pause longer than %s", text);
	case OPTION_REBOOT_FILE:
		return text[0] == '/' && path_is_plain(text) ?
			       0 :
			       error_set(error, EXIT_USAGE, "--reboot-file takes an absolute path");
	case OPTION_COLOR:
		return parse_word(id, text, color_modes, error);
	default:
		return 0;
	}
}

static int unknown_option(const char *word, struct error *error)
{
	struct strv names = { 0 };
	const char *nearest;

	for (enum option_id id = 0; id < N_OPTIONS; id++)
		if (rows[id].help || id >= OPTION_VERIFY || streq(rows[id].name, str_after(str_until(word, "="), "--")))
			VEC_PUSH(names, str_fmt("--%s", rows[id].name));
	nearest = streq(word, "--json") ? "--format json" : str_nearest(str_until(word, "="), strv_words(names));
	if (streq(nearest, str_until(word, "=")))
		return error_set(error, EXIT_USAGE, "%s takes no value", nearest);
	return error_set(error, EXIT_USAGE, "unknown option '%s'; %s", word,
			 nearest ? str_fmt("did you mean '%s'?", nearest) : "see hosttune --help");
}

static void take_word(struct options *options, const char *word)
{
	if (options->verb)
		VEC_PUSH(options->arguments, word);
	else
		options->verb = word;
}

static int take_option(struct options *options, int code, int argc, char **argv, struct error *error)
{
	enum option_id id;

	if (code == ':')
		return error_set(error, EXIT_USAGE, "%s needs a value", argv[optind - 1]);
	if (code == '?')
		return unknown_option(optopt > 0 && optopt < FIRST_ID ? str_fmt("-%c", optopt) : argv[optind - 1],
				      error);

	id = code == 'v' ? OPTION_VERBOSE :
	     code == 'q' ? OPTION_QUIET :
	     code == 'h' ? OPTION_HELP :
			   (enum option_id)(code - FIRST_ID);
	options->given |= UINT64_C(1) << id;
	if (id == OPTION_COLOR && !optarg) /* --color alone, or --color WHEN */
		return take_value(options, id,
				  optind < argc && str_in(argv[optind], color_modes) ? argv[optind++] : "always",
				  error);
	return rows[id].argument ? take_value(options, id, optarg, error) : 0;
}

static void finish(struct options *options)
{
	struct request *request = &options->request;

	if (options_have(options, OPTION(VERIFY)) && !streq(options->verb, "verify")) {
		struct strv rest = options->arguments;

		options->arguments = strv_from(WORDS(options->verb));
		VEC_EACH(word, rest)
			VEC_PUSH(options->arguments, word);
		options->verb = "verify";
	}
	request->strict = options_have(options, OPTION(STRICT));
	request->atomic = options_have(options, OPTION(ATOMIC));
	request->prune = options_have(options, OPTION(PRUNE));
	request->reload = options_have(options, OPTION(RELOAD));
	request->disruptive = options_have(options, OPTION(DISRUPTIVE));
	request->may_lose_devices = request->disruptive;
	request->retry = options_have(options, OPTION(RETRY));
	request->last = options_have(options, OPTION(LAST));
	request->now = options_have(options, OPTION(NOW));
	request->dry_run = options_have(options, OPTION(DRY_RUN));
	request->purpose = options_have(options, OPTION(REFRESH))   ? PURPOSE_REFRESH :
			   options_have(options, OPTION(EARLY))     ? PURPOSE_EARLY :
			   options_have(options, OPTION(NICS))      ? PURPOSE_NICS :
			   options_have(options, OPTION(FROM_UNIT)) ? PURPOSE_BOOT :
								      PURPOSE_COMMAND;
}

int options_parse(int argc, char **argv, struct options *ret, struct error *error)
{
	struct option table[N_OPTIONS + 1] = { 0 };
	struct error later;
	int code, r = 0;

	*ret = (struct options){ .timeout_ms = 30000, .text[OPTION_COLOR] = "auto" };
	for (enum option_id id = 0; id < N_OPTIONS; id++) {
		int argument = id == OPTION_COLOR ? optional_argument :
			       rows[id].argument  ? required_argument :
						    no_argument;

		table[id] = (struct option){ rows[id].name, argument, NULL, FIRST_ID + (int)id };
	}

	/*
	 * With "-", getopt returns each non-option in order, as code 1; with ":", it prints no errors. Parsing stops at
	 * exec's command, since the rest belongs to that command.
	 */
	while (!(streq(ret->verb, "exec") && ret->arguments.n > 0) &&
	       (code = getopt_long(argc, argv, "-:vqh", table, NULL)) >= 0) {
		if (code == 1)
			take_word(ret, optarg);
		else if (take_option(ret, code, argc, argv, r < 0 ? &later : error) < 0)
			r = -1;
	}
	ret->n_before_dashes = ret->arguments.n;
	while (optind < argc)
		take_word(ret, argv[optind++]);
	finish(ret);
	return r;
}

int options_check_exclusions(const struct options *options, struct error *error)
{
	for (const struct exclusion *row = exclusions; row < exclusions + ELEMENTSOF(exclusions); row++)
		if (options_have(options, UINT64_C(1) << row->option) && options_have(options, row->others) &&
		    streq(options->verb, str_or(row->verb, options->verb)))
			return error_set(error, EXIT_USAGE, "--%s cannot go with --%s", rows[row->option].name,
					 rows[__builtin_ctzll(options->given & row->others)].name);
	return 0;
}

unsigned options_labels_valid_s(const struct options *options)
{
	return MAX(3 * (options->every_ms + options->timeout_ms) / 1000,
		   options_have(options, OPTION(EVERY)) ? 60U : 3600U);
}
