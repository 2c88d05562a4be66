/*
 * An item must not be pending again after the reboot that it asked for, or the host would be rebooted for ever. The
 * boot section ensures that with its ledger. This module ensures it for the other two things that ask for a reboot:
 * withheld writes, and checks.
 */
#pragma once

#include "enforce/standing.h"

/*
 * Returns why the next boot cannot be counted on to make the entry's withheld write, given that this boot should have
 * made it; or NULL. "next" is the profile that the next boot will apply.
 */
const char *last_boot_missed(struct standing *standing, const struct profile *next, const struct entry *entry,
			     const struct item *item);
/* Turns a pending check in the outcome into drift if it had already asked for a reboot in an earlier boot. */
void last_boot_judge_checks(struct standing *standing);
