/*
 * A survey reads the typed settings off a host without a profile, as each setting's row directs. Export and inventory
 * both use it.
 */
#pragma once

#include "engine/item.h"
#include "settings/setting.h"

/* A sighting is what one target of a setting holds. */
struct sighting {
	const struct claim *claim;
	struct finding finding;
};

VEC_NAMED(sightings, struct sighting);

/*
 * Returns the subjects to look at. A subject is an entry that has a name filled in for its row's "*", but no value yet.
 */
struct entries survey_subjects(struct host *host);
/*
 * Returns one subject, or NULL if the key takes no such name. For a pattern with "*.*", the name has both parts. The
 * member fills a second "*" that stands apart from the first, and is otherwise NULL.
 */
struct entry *survey_subject(const struct key *key, const char *name, const char *member);
/* Returns a copy of the subject with that value, or NULL if the setting does not take the value. */
struct entry *survey_entry(const struct entry *subject, const char *value);

/* Reads the subject's targets, and leaves out those that are skipped. */
struct sightings survey_look(struct host *host, const struct entry *subject);
/* Returns the one value that describes all the sightings, or NULL. *ret_detail is set only if there is a detail. */
const char *survey_value(struct host *host, const struct entry *subject, struct sightings sightings,
			 const char **ret_detail);
/* Verifies the entries. The outcome is empty if they cannot hold together. */
struct outcome survey_verify(struct host *host, struct entries entries);
