/* Chooses the profile that a command means, and the generations that this profile replaces. */
#pragma once

#include "enforce/standing.h"

/*
 * Loads the profile that the reference, a PROFILE of the command line, names. With a reference of NULL, a refresh gets
 * the generation in force, unless it follows files that have changed. Any other run gets the configured files, or the
 * generation of a rollback that overrules them.
 */
int choose_profile(struct standing *standing, const char *reference, enum purpose purpose, struct profile *ret,
		   struct error *error);
/* Returns the configured files. Only a purpose that takes up upgrades reads them with today's built-in profiles. */
const struct configured *choose_files(struct standing *standing, enum purpose purpose);

/*
 * Returns the successor: the profile that will be in force once the request has applied the given one. Returns NULL if
 * the given profile only adds to what is in force. If there is a successor, this also calls choose_former().
 */
const struct profile *choose_successor(struct standing *standing, const struct profile *profile,
				       struct request *request);
/* Adds to request->former the generations that may have set something which the successor does not set. */
void choose_former(struct standing *standing, const struct profile *successor, struct request *request);

/*
 * A rollback puts an earlier generation in force, and overrules the configured files until their settings change.
 * Returns whether one still does.
 */
bool is_rolled_back(struct standing *standing);
void warn_if_rolled_back(struct standing *standing);
