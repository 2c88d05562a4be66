/* Edits one boot entry's options, argument by argument. Other people's arguments keep their order and spelling. */
#pragma once

#include "host/boot/grub.h"
#include "resources/boot/ledger.h"

/*
 * Returns the options with the wishes added, and with whatever contradicts them removed. `edit` records the removals.
 */
const char *options_with(const struct boot_entry *entry, const char *options, struct wishes wishes,
			 struct grub_edit *edit);
/*
 * Returns the options with the patch undone, keeping what others have changed since. If the entry was made from a
 * template, a removed argument comes back only if the template has it. The template may be NULL.
 */
const char *options_unpatched(const char *options, const struct patch *patch, const char *template);
