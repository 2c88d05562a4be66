/* Finding and reading a profile's files: by path, by name, or the configured ones. */
#pragma once

#include "host/host.h"

#define PROFILE_MAX_SIZE ((size_t)1024 * 1024)
#define PROFILE_ETC_DIR "/etc/hosttune"
#define PROFILE_CONFIGURED PROFILE_ETC_DIR "/profile.yaml"
#define PROFILE_DROPIN_DIR PROFILE_ETC_DIR "/profile.d"
#define PROFILE_NAMED_DIR PROFILE_ETC_DIR "/profiles"

/* profiles/NAME.yaml, compiled in. The table ends with a NULL name. */
struct builtin_profile {
	const char *name;
	const char *text;
};

extern const struct builtin_profile builtin_profiles[];

enum file_place {
	FILE_BUILT_IN,
	FILE_ON_HOST,   /* inside --root or --image, if one is given */
	FILE_OF_CALLER, /* a path on the command line, or standard input */
	FILE_STORED,    /* in a generation */
};

struct profile_file {
	struct source source;
	enum file_place place;
	const char *path;
	const char *identity; /* the same however the file was reached */
	const char *warning;
	bool is_built_in;    /* or it was, when a generation stored it */
	bool is_private;     /* not everyone may read it */
	bool is_copy;        /* `hosttune enable` made it, and the source has the original's name and line numbers */
	struct map includes; /* for a stored file: those that it includes, by the reference in its text */
};

VEC_NAMED(profile_files, const struct profile_file *);

/* Whether that PROFILE of the command line is @N, @current or @previous. It may be NULL. */
bool profile_is_generation(const char *reference);
/* Reads a profile named on the command line (from is NULL), or in an include of that file at that place. */
int profile_file_open(struct host *host, const char *reference, const struct profile_file *from, struct origin at,
		      const struct profile_file **ret, struct error *error);
/* Reads any text file as a profile is read. Returns -ENOENT, with the error set, if there is none. */
int profile_file_read(struct host *host, enum file_place place, const char *path, struct origin at,
		      const struct profile_file **ret, struct error *error);
#define PROFILE_COPY_MARK "# managed by hosttune: `hosttune enable` replaces this copy "

/* The line that goes before a copy of the text of a file with that name. */
const char *profile_copy_header(const char *name, const char *text);
/* Whether there is a profile.yaml or a file in profile.d, however broken. */
bool profile_files_exist(struct host *host);
/* profile.yaml, then profile.d. It is an error if there are none. */
int profile_files_configured(struct host *host, struct profile_files *ret, struct error *error);

/* Appends those of profile.d. */
int profile_files_fragments(struct host *host, struct profile_files *files, struct error *error);
/* The built-in and installed profiles' names, sorted. */
struct strv profile_names(struct host *host);
