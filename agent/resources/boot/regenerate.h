/* A new text for a generated grub.cfg, which differs from the one in use in nothing but hosttune's arguments. */
#pragma once

#include "resources/boot/plan.h"

/*
 * Call this once the plan's files have been written. Returns NULL, or why there can be no such text. *ret_text must be
 * NULL beforehand. It stays NULL if grub.cfg needs no change, or if GRUB's generator would have to run and cannot.
 */
const char *regenerate(struct host *host, const struct loader *loader, const struct boot_plan *plan,
		       const struct ledger *goal, const char **ret_text);
