/* The table of verbs, and the help that is drawn from it. */
#pragma once

#include "cli/cli.h"

/* The options that every verb takes. */
#define COMMON_OPTIONS                                                                                         \
	(OPTION(FORMAT) | OPTION(OUTPUT) | OPTION(TIMEOUT) | OPTION(VERBOSE) | OPTION(QUIET) | OPTION(COLOR) | \
	 OPTION(HELP) | OPTION(VERSION))

enum verb_group {
	GROUP_DAILY,
	GROUP_CHANGING,
	GROUP_FLEETS,
	GROUP_MEASURING,
};

struct verb {
	const char *name;
	const char *arguments;
	size_t least, most; /* how many arguments it takes */
	uint64_t options;   /* beyond the common ones */
	unsigned formats;
	bool reads_no_state; /* the tree of --root may lack /sys and /proc */
	verb_fn *run;
	enum verb_group group;
	const char *help, *example;
};

/* In the order of the help. The last has no name. */
extern const struct verb verbs[];

#define FOREACH_VERB(verb) for (const struct verb *verb = verbs; verb->name; verb++)

/* Returns the verb of that name, or NULL. */
const struct verb *verb_find(const char *name);

/* The help for that verb or, for NULL, the list of verbs (help.c). */
const char *verb_help(const struct verb *verb);
