/* Reads the settings of one mapping into the set that a profile has gathered so far. */
#pragma once

#include "profile/key.h"
#include "profile/tree.h"
#include "util/map.h"

VEC_NAMED(entries, struct entry *);

/* A scope is what the conditions of the overrides around a mapping come to on this host. */
struct scope {
	const char *condition; /* a text that identifies all the conditions; NULL outside every override */
	bool excluded;         /* a condition is false, so the settings are validated but not merged */
	bool lacks_device;     /* only conditions on devices are false, and a device can come back */
	bool rests_on_absence; /* a condition asks that some device is not there */
	const char *undecided; /* the unknown fact that a condition depends on, or NULL */
	bool is_built_in;      /* the mapping is in a built-in profile */
};

/*
 * A statement is one line under an override, whether or not the override matches. A statement without a condition
 * records an inherited entry that was dropped only because a device is missing.
 */
struct statement {
	struct scope scope;
	const char *setting;
	const struct entry *entry; /* NULL if the line drops the setting */
};

VEC_NAMED(statements, struct statement);

struct merge {
	struct keys keys;
	bool is_stored;         /* the files are those of a stored generation */
	struct entries entries; /* in order of arrival; a replaced or dropped one has no key */
	struct map by_id;
	struct map by_name;         /* an entry's name -> struct entries */
	struct entries replaceable; /* the entries whose keys have replaces() */
	size_t n_inherited;         /* how many of the replaceable entries precede the current mapping */
	struct statements conditional;
	struct strv warnings;
	struct error *error;
};

/* Merges the mapping of a file or of an override. It skips own_keys, which are the caller's to handle. */
int merge_settings(struct merge *merge, const struct ynode *mapping, const char *const *own_keys, struct scope scope);

/* Whether the entry takes the place of an inherited one. */
bool merge_replaces(const struct entry *entry, const struct entry *inherited);

/* Returns the entries that no later line has replaced or dropped. */
struct entries merge_finish(const struct merge *merge);
