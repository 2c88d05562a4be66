/*
 * A generation is a numbered version of the configured profile, stored as the text of its files and of all that they
 * include. Files that say the same in other words make no new generation. Each generation is one file,
 * NUMBER-DIGEST.json, which never changes, so the directory is its own index.
 */
#pragma once

#include "profile/profile.h"
#include "util/json.h"

#define GENERATIONS_KEPT ((size_t)50)

struct generation {
	unsigned number;
	const char *digest;
	struct strv paths; /* its copies, the one in /run first */
};

VEC_NAMED(generations, struct generation);

/* Oldest first. */
struct generations generations_list(struct host *host);
/*
 * Loads the generation, and merges it with the facts of the host "facts". The digest saves a search. The digest and
 * ret_time may be NULL.
 */
int generation_load(struct host *host, struct host *facts, unsigned number, const char *digest, struct profile *ret,
		    const char **ret_time, struct error *error);
/* Returns the generations that can be read, merged for that host, oldest first. */
struct profiles generations_load(struct host *host);
/*
 * Returns the generation that says the same as the profile, and stores a new one if there is none. The number is 0 if
 * the generation could be stored neither on disk nor in /run.
 */
struct generation generation_keep(struct host *host, const struct profile *profile, const char **ret_problem);
/*
 * Copies to disk the generations that are only in /run, and removes the oldest beyond GENERATIONS_KEPT, except the two
 * given. Returns what went wrong, or NULL.
 */
const char *generations_settle(struct host *host, unsigned current, unsigned previous);

/* The file format (generation_format.c). generation_parse() fills in the profile's files, or returns false. */
struct json_t *generation_format(const struct profile *profile, const char *time);
bool generation_parse(const struct json_t *root, bool is_private, struct profile *ret);
