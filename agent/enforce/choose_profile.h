/* Which profile a command means, and what it takes the place of. */
#pragma once

#include "enforce/standing.h"

/*
 * The reference is any PROFILE of the command line. Without one, a refresh means what is held, and all else means the
 * files, or the generation of a rollback that overrules them.
 */
int choose_profile(struct standing *standing, const char *reference, enum purpose purpose, struct profile *ret,
		   struct error *error);
/* The files as a run with that purpose reads them. */
const struct configured *choose_files(struct standing *standing, enum purpose purpose);

/*
 * The profile that is in force once the request has applied that one, or NULL if it only adds to what is there. For the
 * first case, this gives the request the generations whose settings are to be restored.
 */
const struct profile *choose_successor(struct standing *standing, const struct profile *profile,
				       struct request *request);
/* Gives the request the generations that may have set something which the successor does not. */
void choose_former(struct standing *standing, const struct profile *successor, struct request *request);

/* Whether a rollback still overrules the files. */
bool is_rolled_back(struct standing *standing);
void warn_if_rolled_back(struct standing *standing);
