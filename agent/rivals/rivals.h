/* A rival is another program or file that sets a declared value differently, such as TuneD or sysctl.d. */
#pragma once

#include "engine/item.h"
#include "profile/profile.h"

/*
 * Adds a warning to the outcome for each rival. When an image is verified or planned, a rival that would win is drift.
 */
void rivals_report(struct host *host, const struct profile *profile, struct strv only, struct outcome *outcome);

/* Returns the names of the rivals for one of the profile's settings, or NULL. */
const char *rivals_name(struct host *host, const struct profile *profile, const char *setting);

/*
 * Like rivals_name(), but only the rivals that undo hosttune's write at boot or later. For an interface's setting, only
 * the rivals on that target count.
 */
const char *rivals_later(struct host *host, const struct profile *profile, const char *setting, const char *target);
