/* A profile with its includes and overrides merged for one host. */
#pragma once

#include "host/system/facts.h"
#include "profile/files.h"
#include "profile/merge.h"

#define PROFILE_VERSION 1

/* An override is a part of a profile that applies only to hosts whose facts pass its `when`. */
struct override {
	struct origin origin;
	const char *condition;
	enum truth matched;
	const char *undecided; /* the unknown fact that the condition depends on, or NULL */
};

/* One include: the file `from` names `file`. */
struct inclusion {
	const struct profile_file *from, *file;
	const struct ynode *reference;
	bool applies; /* false under an override that does not match this host */
};

/* What a refresh does while the profile is in force. */
enum refresh_mode {
	REFRESH_PINNED, /* it holds the host to the generation in force */
	REFRESH_FOLLOW, /* it also applies the files, once they have new settings */
	REFRESH_OFF,    /* it does nothing */
};

extern const char *const refresh_mode_names[];

struct profile {
	const char *name;
	const char *description;
	enum refresh_mode refresh;
	bool is_configured;         /* it was read from profile.yaml and profile.d */
	unsigned generation;        /* the number of the generation that it was read from, or 0 */
	struct profile_files files; /* the top-level files, without what they include */
	/* A generation whose stored built-in profiles are included in place of this release's, or NULL. */
	const struct profile *built_ins_of;
	VEC(struct inclusion) inclusions;
	struct entries entries; /* later ones last */
	struct strv withdrawn;  /* the settings that a later line has replaced or dropped */
	VEC(struct override) overrides;
	struct statements conditional;
	struct strv advice;   /* against values known to do harm */
	struct strv warnings; /* about its files */
};

VEC_NAMED(profiles, const struct profile *);

/*
 * Loads the profile that the reference names: a path, "-", a name, or for NULL the configured profile. The files come
 * from one host and the facts from another, so that a profile can be checked without any facts.
 */
int profile_load(struct host *files, struct host *facts, struct keys keys, const char *reference, struct profile *ret,
		 struct error *error);
/* Loads the configured profile. If generation is not NULL, includes get its stored copies of the built-in profiles. */
int profile_load_configured(struct host *files, struct host *facts, struct keys keys, const struct profile *generation,
			    struct profile *ret, struct error *error);
/* Parses and merges profile->files, which the caller has already read, and fills in the rest of the profile. */
int profile_merge(struct host *files, struct host *facts, struct keys keys, struct profile *profile,
		  struct error *error);

/* compare.c */

/* Returns a digest of the text of all the profile's files. */
const char *profile_digest(const struct profile *profile);
/* Like profile_digest(), but leaves out the included built-in profiles, which an upgrade may change. */
const char *profile_own_digest(const struct profile *profile);
/*
 * Returns the profile's meaning: a digest of what its files say, whatever their comments, order and spelling. Meanings
 * are comparable only between profiles that were merged with the same facts. Inventories carry them between hosts, so
 * the way they are computed must not change.
 */
const char *profile_meaning(const struct profile *profile);
/* Whether the two entries ask the same of the same setting. */
bool entries_agree(const struct entry *a, const struct entry *b);
/* Whether the two profiles have the same merged settings. */
bool profiles_agree(const struct profile *a, const struct profile *b);
/* Returns the profile's first entry for the setting, or NULL. */
const struct entry *profile_find(const struct profile *profile, const char *setting);
/* Whether the profile has an entry that agrees with this one. */
bool profile_has(const struct profile *profile, const struct entry *entry);
/* Returns a copy of the profile that also has the entries which are left out only because a device is missing. */
struct profile profile_with_every_device(const struct profile *profile);
