/* Predicts whether hosttune.service will make a withheld disruptive write at the next boot. */
#pragma once

#include "enforce/standing.h"

/* Whether the boot is still under way, and hosttune.service has not yet run in it. Only then may a unit disrupt. */
bool next_boot_has_come(struct standing *standing);
/*
 * Returns a value for request->next_boot. The profile is the one that the next boot will apply, or NULL if this command
 * does not change which that is.
 */
struct next_boot *next_boot_of(struct standing *standing, const struct profile *profile);
