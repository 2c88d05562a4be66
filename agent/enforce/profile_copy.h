/* Makes a profile the configured one, so that it no longer depends on where it came from. */
#pragma once

#include "profile/profile.h"

/* Returns 1 if the configured profile was changed, 0 if it was not, or -1. */
int profile_copy_install(struct host *host, const struct profile *profile, struct strv *warnings, struct error *error);
/* Whether installing the profile would change nothing, or the profile was read from the configured files themselves. */
bool profile_copy_is_needless(struct host *host, const struct profile *profile);
/*
 * Gives the configured profile as it would be after installing: the given profile, and then profile.d. Fails if the
 * result is not valid.
 */
int profile_copy_preview(struct host *host, const struct profile *profile, struct profile *ret, struct error *error);
/* Returns a file that hosttune wrote and somebody has changed since, or NULL. Such a file is never replaced. */
const char *profile_copy_edited(struct host *host);
