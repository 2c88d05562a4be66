/*
 * A changed boot section is tried for one boot, and lasts only if that boot comes up. This is the record of such a try:
 * how it begins, and what later boots make of it.
 */
#pragma once

#include "resources/boot/ledger.h"

/* If so many boots have not helped, asking for another would never end. */
#define MAX_BOOTS 3

/* How a run changes the loader. With none of this set, a change is tried for one boot. */
struct boot_terms {
	const char *profile; /* tells one profile from another; "" for the configured one */
	const char *section; /* a digest of its boot section */
	bool is_direct;      /* it goes back to what the host has had, which needs no try */
	bool cancels;        /* and it gives up whatever has not passed a try */
	bool retries;        /* it tries a section again that has failed */
	bool is_lenient;     /* the boot need only come up, whatever becomes of GPUs and NICs */
};

struct boot_terms boot_terms(const struct host *host);
/* Whether this is the boot that the try was made for. */
bool try_is_running(struct host *host, const struct boot_try *try);
/* Whether the try is still to come or to be judged. NULL is neither. */
bool try_is_open(const struct boot_try *try);
/* Whether the two make the same line. */
bool wishes_agree(struct wishes a, struct wishes b);
/* The failure that stands against that digest of a boot section, or NULL. */
const struct try_failure *try_failure_of(const struct ledger *ledger, const char *section);
/* The first of the loader's entries that starts it, or NULL. */
const struct boot_entry *try_entry(const struct boot_try *try, const struct loader *loader);
/* Whether the line has all that the try is to test. A tool, or somebody at the loader's menu, may have edited it. */
bool try_is_whole(const struct ledger *ledger, const char *cmdline);
bool try_has_section(const struct boot_try *try, const char *section);
bool try_is_on_another_machine(struct host *host, const struct boot_try *try);

/* A copy. */
struct boot_try *try_at_stage(const struct boot_try *try, enum try_stage stage);

/* These change the ledger that they are given, and write nothing. */

/*
 * What the ledger becomes when those wishes are committed. has_writes says whether the run has asked for any of them
 * anew, and can_try whether the host allows a try. The patches are not touched.
 */
void try_decide(struct host *host, struct ledger *ledger, struct wishes wanted, bool has_writes, bool can_try);
/* For a try from an earlier boot that is not running: either the loader has passed it over, or it has failed. */
void try_catch_up(struct host *host, struct ledger *ledger);
void try_pass(struct ledger *ledger);
void try_fail(struct ledger *ledger, enum try_cause cause);
