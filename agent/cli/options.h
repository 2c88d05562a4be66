/* The command line. Options may stand before or after the verb. */
#pragma once

#include <sys/types.h>

#include "engine/engine.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_JUNIT,
	FORMAT_PROMETHEUS,
	FORMAT_LINE,
	FORMAT_LABELS,
	N_FORMATS,
};

/* In the order of the help. */
enum option_id {
	OPTION_NOW,
	OPTION_ONLY,
	OPTION_DRY_RUN,
	OPTION_LAST,
	OPTION_DISRUPTIVE,
	OPTION_ATOMIC,
	OPTION_PRUNE,
	OPTION_RELOAD,
	OPTION_RETRY,
	OPTION_WAIT,
	OPTION_STRICT,
	OPTION_JOB,
	OPTION_PID,
	OPTION_CONTAINER,
	OPTION_GPU,
	OPTION_DEVICE,
	OPTION_RUNS,
	OPTION_METRIC,
	OPTION_EACH,
	OPTION_EXPECT,
	OPTION_EVERY,
	OPTION_REBOOT_FILE,
	OPTION_ROOT,
	OPTION_IMAGE,
	OPTION_HOST,
	OPTION_FACT,
	OPTION_TIMEOUT,
	OPTION_FORMAT,
	OPTION_OUTPUT,
	OPTION_COLOR,
	OPTION_VERBOSE,
	OPTION_QUIET,
	OPTION_REFRESH,
	OPTION_EARLY,
	OPTION_NICS,
	OPTION_FROM_UNIT,
	OPTION_NEW_KERNEL,
	OPTION_CONFIRM_BOOT,
	OPTION_ROLLOUT,
	OPTION_VERIFY,
	OPTION_HELP,
	OPTION_VERSION,
	N_OPTIONS,
};

#define OPTION(name) (UINT64_C(1) << OPTION_##name)

struct options {
	mode_t callers_umask; /* hosttune itself runs with 022 */
	const char *verb;
	struct strv arguments;
	size_t n_before_dashes;      /* how many of the arguments stood before a "--" */
	uint64_t given;              /* OPTION() bits */
	const char *text[N_OPTIONS]; /* the last value given to each option, or NULL */

	struct request request;
	enum host_mode mode;
	const char *root; /* of --root or --image */
	struct strv facts;
	enum format format;
	unsigned timeout_ms, every_ms, runs;
};

/* Parsing goes on after an error, so that the error can be reported in the format that was asked for. */
int options_parse(int argc, char **argv, struct options *ret, struct error *error);
/* Fails if two of the options that were given cannot go together. */
int options_check_exclusions(const struct options *options, struct error *error);

static inline bool options_have(const struct options *options, uint64_t bits)
{
	return options->given & bits;
}

/* Returns how long labels stay valid: three rounds, but at least a minute under --every, or an hour without it. */
unsigned options_labels_valid_s(const struct options *options);
const char *option_name(enum option_id id);
const char *format_name(enum format format);
/*
 * Returns the option's line in a verb's help, with "text" in place of its usual help unless that is NULL. Returns ""
 * for an option that only the manual lists.
 */
const char *option_help(enum option_id id, const char *text);
