/* Reads the settings of one mapping into the set that a profile has gathered so far. */
#pragma once

#include "profile/key.h"
#include "profile/tree.h"
#include "util/map.h"

VEC_NAMED(entries, struct entry *);

/* What the conditions around a mapping say. */
struct scope {
	const char *condition; /* all of them, as a key; NULL outside every override */
	bool excluded;         /* a condition is false: its settings are validated, but not merged */
	bool lacks_device;     /* only conditions on devices are false, and a device can come back */
	bool rests_on_absence; /* a condition asks that some device is not there */
	const char *undecided; /* the fact that is needed to tell */
	bool is_built_in;      /* the file is one of ours */
};

/* One line under an override, whether or not that matches; or, with no condition, one that a missing device drops. */
struct statement {
	struct scope scope;
	const char *setting;
	const struct entry *entry; /* NULL if the line drops the setting */
};

VEC_NAMED(statements, struct statement);

struct merge {
	struct keys keys;
	bool is_stored;         /* it reads a generation */
	struct entries entries; /* in order of arrival; a replaced or dropped one has no key */
	struct map by_id;
	struct map by_name;         /* to struct entries */
	struct entries replaceable; /* those whose keys can replace each other's */
	size_t n_inherited;         /* of them, from before the mapping that is being read */
	struct statements conditional;
	struct strv warnings;
	struct error *error;
};

/* Takes a file's or an override's mapping. The caller deals with own_keys, which are skipped. */
int merge_settings(struct merge *merge, const struct ynode *mapping, const char *const *own_keys, struct scope scope);

/* Whether the entry takes the place of an inherited one. */
bool merge_replaces(const struct entry *entry, const struct entry *inherited);

struct entries merge_finish(const struct merge *merge);
