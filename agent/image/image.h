/*
 * Whether an image will run hosttune when it boots. An image is the file tree of an OS that has not booted, as given
 * with --image. The engine judges the profile's own settings.
 */
#pragma once

#include "engine/item.h"
#include "profile/profile.h"

/* Adds an ok item about the boot itself, such as "boot.unit", and returns it for the caller to change. */
struct item *boot_item(struct outcome *outcome, const char *setting, const char *target, const char *want);
/*
 * Adds items for hosttune's binary, its unit and the image's configured profile. The configured profile must ask for
 * all that the given profile enforces.
 */
void image_report(struct host *host, const struct profile *profile, struct outcome *outcome);
