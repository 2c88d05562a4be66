/*
 * A generation is the text of the configured profile and of all that it includes, under a number. Each is one file,
 * NUMBER-DIGEST.json, which never changes. So the directory is its own index.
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
/* Merges it with those facts. The digest saves a search, and may be NULL. So may ret_time. */
int generation_load(struct host *host, struct host *facts, unsigned number, const char *digest, struct profile *ret,
		    const char **ret_time, struct error *error);
/* Those that can be read, merged for that host. Oldest first. */
struct profiles generations_load(struct host *host);
/*
 * The generation that says what the profile does, which is stored if there is none yet. Its number is 0 if it could be
 * stored nowhere.
 */
struct generation generation_keep(struct host *host, const struct profile *profile, const char **ret_problem);
/* Moves to disk what is only in /run, and removes the oldest. Returns NULL, or what went wrong. */
const char *generations_settle(struct host *host, unsigned current, unsigned previous);

/* The file format (generation_format.c). Parsing fills in the profile's name and files, or returns false. */
struct json_t *generation_format(const struct profile *profile, const char *time);
bool generation_parse(const struct json_t *root, bool is_private, struct profile *ret);
