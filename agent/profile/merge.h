/* Reads the settings of one mapping into the set that a profile has gathered so far. */
#pragma once

#include "profile/key.h"
#include "profile/tree.h"
#include "util/map.h"

struct entries {
	struct entry **at;
	size_t n;
	size_t capacity;
};

struct merge {
	struct keys keys;
	struct entries entries; /* in order of arrival; a replaced or dropped one has no key */
	struct map by_id;
	struct strv warnings;
	struct error *error;
};

/* What the conditions around a mapping say. */
struct scope {
	bool excluded;         /* its settings are only checked */
	const char *undecided; /* the fact that is needed to tell */
};

/* Takes a file's or an override's mapping. The caller deals with own_keys, which are skipped. */
int merge_settings(struct merge *merge, const struct ynode *mapping, const char *const *own_keys, struct scope scope);

struct entries merge_finish(const struct merge *merge);
