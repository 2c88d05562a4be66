/* Finding and reading a profile's files: by path, by name, or the configured ones. */
#pragma once

#include "host/host.h"

#define PROFILE_MAX_SIZE ((size_t)1024 * 1024)
#define PROFILE_ETC_DIR "/etc/hosttune"
#define PROFILE_CONFIGURED PROFILE_ETC_DIR "/profile.yaml"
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
};

struct profile_file {
	struct source source;
	enum file_place place;
	const char *path;
	const char *identity; /* the same however the file was reached */
	const char *warning;
};

struct profile_files {
	const struct profile_file **at;
	size_t n;
	size_t capacity;
};

/* Reads a profile named on the command line (from is NULL), or in an include of that file at that place. */
int profile_file_open(struct host *host, const char *reference, const struct profile_file *from, struct origin at,
		      const struct profile_file **ret, struct error *error);
/* Reads any text file as a profile is read. Returns -ENOENT, with the error set, if there is none. */
int profile_file_read(struct host *host, enum file_place place, const char *path, struct origin at,
		      const struct profile_file **ret, struct error *error);
/* profile.yaml, then profile.d. It is an error if there are none. */
int profile_files_configured(struct host *host, struct profile_files *ret, struct error *error);

/* Appends those of profile.d. */
int profile_files_fragments(struct host *host, struct profile_files *files, struct error *error);
/* The built-in and installed profiles' names, sorted. */
struct strv profile_names(struct host *host);
