/*
 * The one-time choice of an entry for the next boot, which the loader follows once and then forgets. It is a variable
 * in grubenv, or one of the firmware's.
 */
#pragma once

#include "host/boot/loader.h"

/* Returns why this loader cannot be given a one-time choice, or could not forget one; or NULL. */
const char *next_entry_obstacle(struct host *host, const struct loader *loader);
/* Whether hosttune's one-time choice, for a try, is still waiting for a boot. */
bool next_entry_is_ours(struct host *host, const struct loader *loader);
/* The entry that somebody else has chosen for the next boot, or NULL. */
const char *next_entry_of_others(struct host *host, const struct loader *loader);
/* Whether this boot is known to have been started from another BLS entry than the default one. */
bool next_entry_was_another(struct host *host, const struct loader *loader);
/* Whether grubenv lacks the variable next_entry, so that choosing a BLS entry would add it. */
bool next_entry_is_lacking(struct host *host, const struct loader *loader);

/* These two return why they failed, or NULL. Neither touches a choice that somebody else has made. */

/* Chooses the try for the next boot. The path is that of its BLS entry; GRUB's generated entries need none. */
const char *next_entry_set(struct host *host, const struct loader *loader, const char *path);
/*
 * Withdraws hosttune's choice. GRUB leaves an empty next_entry behind after following a choice. That is removed too if
 * was_lacking, which is what next_entry_is_lacking() said before the choice was made.
 */
const char *next_entry_clear(struct host *host, const struct loader *loader, bool was_lacking);
