#pragma once

/* Makes a profile the configured one, so that it no longer depends on where it came from. */

#include "profile/profile.h"

/* Takes a profile of one file. Returns 1 if that changed anything, else 0 or -1. */
int record_profile(struct host *host, const struct profile *profile, struct error *error);
