/* A profile with its includes and overrides merged for one host. */
#pragma once

#include "host/facts.h"
#include "profile/files.h"
#include "profile/merge.h"

#define PROFILE_VERSION 1

struct override {
	struct origin origin;
	const char *condition;
	enum truth matched;
	const char *undecided; /* the fact that is needed to tell */
};

/* One file naming another. */
struct inclusion {
	const struct profile_file *from, *file;
	const struct ynode *reference;
};

struct profile {
	const char *name;
	const char *description;
	bool is_configured;         /* it is the one that the units apply */
	struct profile_files files; /* those that were asked for */
	VEC(struct inclusion) inclusions;
	struct entries entries; /* later ones last */
	VEC(struct override) overrides;
	struct strv advice;   /* against values known to do harm */
	struct strv warnings; /* about its files */
};

/*
 * Loads a path, "-", a name, or for NULL the configured profile. Files come from one host and facts from
 * another, so that a profile can be checked without any.
 */
int profile_load(struct host *files, struct host *facts, struct keys keys, const char *reference, struct profile *ret,
		 struct error *error);
/* The same, for files that are already read. */
int profile_merge(struct host *files, struct host *facts, struct keys keys, struct profile *profile,
		  struct error *error);
