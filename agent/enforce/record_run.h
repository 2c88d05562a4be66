/* Updates the generations, the holding and the history after a command that wrote. */
#pragma once

#include "enforce/standing.h"

/* Stores the profile as a generation, unless one already says the same. Returns the generation's number, or 0. */
unsigned record_generation(struct standing *standing, const struct profile *profile);
/*
 * Call this once the whole profile has been applied. It becomes the generation in force, and every setting of it is
 * held.
 */
void record_in_force(struct standing *standing, const struct profile *profile, const struct request *request);
/* If the run has succeeded, clears the failed state of hosttune's units, since the run has done their work. */
void record_success(struct standing *standing);
/* Counts the values that a refresh has had to correct, for `hosttune status`. */
void record_put_back(struct standing *standing);
/* Ends a command that wrote: saves the holding with what is now pending, and adds the run to the history. */
void record_run(struct standing *standing, enum purpose purpose);
