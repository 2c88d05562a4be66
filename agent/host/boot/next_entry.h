/* A choice that the boot loader follows once and then forgets: a variable in grubenv, or one of the firmware's. */
#pragma once

#include "host/boot/loader.h"

/* Why this loader cannot be given such a choice, or could not forget it; or NULL. */
const char *next_entry_obstacle(struct host *host, const struct loader *loader);
/* Whether the choice of the entries for a try is still waiting. */
bool next_entry_is_ours(struct host *host, const struct loader *loader);
/* The entry that somebody else has chosen for the next boot, or NULL. */
const char *next_entry_of_others(struct host *host, const struct loader *loader);
/* Whether this boot is known to have been started from another BLS entry than the default one. */
bool next_entry_was_another(struct host *host, const struct loader *loader);
/* Whether the choice of a BLS entry would add a variable to grubenv. */
bool next_entry_is_lacking(struct host *host, const struct loader *loader);

/* These return NULL, or why they could not. Neither touches another's choice. */

/* The path is that of the BLS entry for the try; GRUB's generated entries need none. */
const char *next_entry_set(struct host *host, const struct loader *loader, const char *path);
/* GRUB leaves the name of a choice that it has followed. That goes too if grubenv lacked it before. */
const char *next_entry_clear(struct host *host, const struct loader *loader, bool was_lacking);
