/* A disruptive write is left to the next boot, if hosttune.service will make it then. */
#pragma once

#include "enforce/standing.h"

/* Whether a unit's run that starts now is the boot's first, or comes before that. */
bool next_boot_has_come(struct standing *standing);
/* For a request. The profile is the one that the boot will apply, or NULL if this command does not change that. */
struct next_boot *next_boot_of(struct standing *standing, const struct profile *profile);
