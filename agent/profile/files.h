/* Finds and reads a profile's files: by path, by name, or those of the configured profile. */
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
	bool is_built_in;    /* also set for a generation's copy of a built-in profile */
	bool is_private;     /* not everyone may read it */
	bool is_copy;        /* `hosttune enable` made this copy; source has the original's name and lines */
	struct map includes; /* for a stored file: each include in its text -> the file that it meant */
};

VEC_NAMED(profile_files, const struct profile_file *);

/* Whether a PROFILE argument is @N, @current or @previous. The reference may be NULL. */
bool profile_is_generation(const char *reference);
/*
 * Reads the profile that the reference names. For an include, `from` is the including file and `at` is the place in it.
 * For a reference on the command line, `from` is NULL.
 */
int profile_file_open(struct host *host, const char *reference, const struct profile_file *from, struct origin at,
		      const struct profile_file **ret, struct error *error);
/* Reads any text file as a profile is read. Returns -ENOENT, with the error set, if there is none. */
int profile_file_read(struct host *host, enum file_place place, const char *path, struct origin at,
		      const struct profile_file **ret, struct error *error);
#define PROFILE_COPY_MARK "# managed by hosttune: `hosttune enable` replaces this copy "

/* Returns the first line for a copy of a profile's file. It records the original's name and a hash of its text. */
const char *profile_copy_header(const char *name, const char *text);
/* Whether there is a profile.yaml or a file in profile.d, however broken. */
bool profile_files_exist(struct host *host);
/* Reads profile.yaml, and then the files in profile.d. It is an error if there is no file at all. */
int profile_files_configured(struct host *host, struct profile_files *ret, struct error *error);

/* Reads the files in profile.d, and appends them to the list. */
int profile_files_fragments(struct host *host, struct profile_files *files, struct error *error);
/* The built-in and installed profiles' names, sorted. */
struct strv profile_names(struct host *host);
