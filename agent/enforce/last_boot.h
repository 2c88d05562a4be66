/*
 * No item is pending again after the reboot that it asked for, or a host would be rebooted for ever. The boot section
 * sees to that with its ledger. This does for the other two things that ask for a reboot: withheld writes, and checks.
 */
#pragma once

#include "enforce/standing.h"

/*
 * Returns why another boot is not to be counted on for the entry's withheld write, since this one has had its chance;
 * or NULL. The profile is the one that the next boot will apply.
 */
const char *last_boot_missed(struct standing *standing, const struct profile *next, const struct entry *entry,
			     const struct item *item);
/* Makes drift of each check in the outcome that asked for a reboot in an earlier boot, and still does. */
void last_boot_judge_checks(struct standing *standing);
