#pragma once

/* Whatever else on a host sets a declared value differently. */

#include "engine/item.h"
#include "profile/profile.h"

/* Adds a warning for each; or, when an image is judged, drift for each that would win. */
void rivals_report(struct host *host, const struct profile *profile, struct strv only, struct outcome *outcome);

/* Those of one of the profile's settings, or NULL. */
const char *rivals_name(struct host *host, const struct profile *profile, const char *setting);

/* The same, of those that undo hosttune's write at boot, or later. Of an interface's setting, only those on that
 * target. */
const char *rivals_later(struct host *host, const struct profile *profile, const char *setting, const char *target);
