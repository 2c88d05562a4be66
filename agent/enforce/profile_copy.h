/* Makes a profile the configured one, so that it no longer depends on where it came from. */
#pragma once

#include "profile/profile.h"

/* Returns 1 if that changed anything, else 0 or -1. */
int profile_copy_install(struct host *host, const struct profile *profile, struct error *error);
/* Whether that would change nothing, or the profile was read from the configured files themselves. */
bool profile_copy_is_needless(struct host *host, const struct profile *profile);
/* What the configured profile would be afterwards: that one, and then profile.d. Fails if that is not valid. */
int profile_copy_preview(struct host *host, const struct profile *profile, struct profile *ret, struct error *error);
