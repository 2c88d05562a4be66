/* Reads the typed settings off a host without a profile, as their rows say. export and diff both go through this. */
#pragma once

#include "engine/item.h"
#include "settings/setting.h"

/* What one target of a setting holds. */
struct sighting {
	const struct claim *claim;
	struct finding finding;
};

VEC_NAMED(sightings, struct sighting);

/* The settings to look at: each is an entry with a name for its row's "*", and no value yet. */
struct entries survey_subjects(struct host *host);
/*
 * One of them, or NULL if the key takes no such name. Under "*.*" the name has both parts. The member is for a second
 * "*" that stands apart, and otherwise NULL.
 */
struct entry *survey_subject(const struct key *key, const char *name, const char *member);
/* The subject with that value. NULL if the setting does not take it. */
struct entry *survey_entry(const struct entry *subject, const char *value);

/* Without the targets that are skipped. */
struct sightings survey_look(struct host *host, const struct entry *subject);
/* The one value that describes them all, or NULL. The detail is set only if there is any. */
const char *survey_value(struct host *host, const struct entry *subject, struct sightings sightings,
			 const char **ret_detail);
/* What verify says of these entries. Empty if they cannot hold together. */
struct outcome survey_verify(struct host *host, struct entries entries);
