/*
 * Reads a TuneD profile with its includes, merged as TuneD does, and turns it into a draft: the hosttune profile that
 * is being built from it. No script or function of the profile is run.
 */
#pragma once

#include "profile/files.h"
#include "profile/merge.h"

#define ON_THE_HOST "TuneD works this out on the host; write the value itself"

struct tuned_option {
	const char *key, *value; /* the value is NULL for a line without "=" */
	struct origin origin;
};

/* A unit is a section of a TuneD profile. Sections of the same name are merged across files. */
struct tuned_unit {
	const char *name;
	struct origin origin;
	VEC(struct tuned_option *) options;
	struct map by_key;
};

/* A loss is a line that cannot be carried over into the draft. */
struct loss {
	struct origin origin;
	const char *why;
};

/* Boot arguments, each with the line that gave it. */
struct boot_word {
	const char *text;
	struct origin origin;
};
VEC_NAMED(boot_words, struct boot_word);

struct tuned {
	struct host *host;
	bool virtual;       /* how to answer ${f:virt_check:...} */
	bool asked_virtual; /* whether the profile has used virt_check */

	const char *summary;
	VEC(struct tuned_unit *) units;
	struct map by_name, variables, loaded;
	unsigned depth; /* of the include that is being read */

	struct merge *draft; /* the hosttune profile that is being built */
	VEC(struct loss) losses;
	struct boot_words boot_line; /* of the section that is being imported */
};

/*
 * Loads the assignments of a file in TuneD's or sysctl.conf's syntax. Those before any section go into a unit named "".
 */
int tuned_load(struct tuned *tuned, const struct profile_file *file, struct error *error);

/* The text with its variables replaced. What only TuneD can work out, on the host, stays as ${...}. */
const char *tuned_expand(struct tuned *tuned, const char *text);
/* The length of the ${...} at the start of the text, with those nested in it; 0 if it is not closed. */
size_t tuned_reference_length(const char *text);
/* An option's expanded value, or NULL. */
const char *tuned_value(struct tuned *tuned, const struct tuned_unit *unit, const char *key);
/* Returns the section's list of devices, or NULL if the section is for all devices. */
const char *tuned_devices(struct tuned *tuned, const struct tuned_unit *unit);
/* Sets the draft's key at that path to a value in YAML. Returns NULL, or why it could not. */
const char *tuned_put(struct tuned *tuned, struct origin origin, const char *const *path, const char *value);
/* Records the line as a loss. Does nothing if "why" is NULL. */
void tuned_lose(struct tuned *tuned, struct origin origin, const char *why);

/* Where TuneD looks for a profile by name, in order. */
extern const char *const tuned_profile_dirs[];

/* tuned_options.c: adds a section's options to the draft, and records the ones that cannot be carried over. */
void tuned_import_options(struct tuned *tuned, const struct tuned_unit *unit, const char *type);
/* Whether the option steers TuneD, rather than setting something. */
bool tuned_option_is_control(const char *key);

/*
 * tuned_cmdline.c: applies an option with boot arguments to tuned->boot_line. Returns why the option is lost, or NULL.
 */
const char *tuned_cmdline_edit(struct tuned *tuned, struct origin origin, const char *value);
/* Puts tuned->boot_line into the draft. Call this at the end of each section. */
void tuned_cmdline_finish(struct tuned *tuned);

/* limits_conf.c: whether the file's first line that is no comment is one of PAM's. */
bool limits_conf_is(const struct profile_file *file);
/* Adds the file's limits to the draft, and records the lines that cannot be carried over as losses. */
void limits_conf_import(const struct profile_file *file, struct tuned *tuned);

/* conflicts.c: returns the draft's entries that can hold together, and records the lines of the others as losses. */
struct entries conflicts_resolve(struct tuned *tuned);
