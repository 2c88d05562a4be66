/* What is remembered of a command that wrote. */
#pragma once

#include "enforce/standing.h"

/* Stores the profile as a generation, unless one says the same. Returns its number, or 0. */
unsigned record_generation(struct standing *standing, const struct profile *profile);
/* The request has applied all of that profile. So it is the generation in force, and every setting of it is held. */
void record_in_force(struct standing *standing, const struct profile *profile, const struct request *request);
/* If the run has left nothing wrong, it has done what the units may have failed to do, and systemd is told. */
void record_success(struct standing *standing);
/* Counts what a refresh has had to put back. */
void record_put_back(struct standing *standing);
/* Ends a command that wrote: saves the holding, what now waits, and the run's place in the history. */
void record_run(struct standing *standing, enum purpose purpose);
