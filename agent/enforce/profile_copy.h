/* Makes a profile the configured one, so that it no longer depends on where it came from. */
#pragma once

#include "profile/profile.h"

/* Returns 1 if that changed anything, else 0 or -1. */
int profile_copy_install(struct host *host, const struct profile *profile, struct error *error);
/* Whether that would change nothing. */
bool profile_copy_is_installed(struct host *host, const struct profile *profile);
