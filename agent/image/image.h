#pragma once

/* Whether an image will run hosttune when it boots. The profile's own settings are the engine's to judge. */

#include "engine/item.h"
#include "profile/profile.h"

/* An item about the boot itself: "boot.unit", say. */
struct item *boot_item(struct outcome *outcome, const char *setting, const char *target, const char *want);
/* Adds items for the binary, the unit and the configured profile, which must cover the given one. */
void image_report(struct host *host, const struct profile *profile, struct outcome *outcome);
