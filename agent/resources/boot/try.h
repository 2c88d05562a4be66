/*
 * A changed boot section is tried for one boot, and lasts only if that boot comes up. This module keeps the ledger's
 * record of such a try: how it begins, and what later boots conclude from it.
 */
#pragma once

#include "resources/boot/ledger.h"

/* A try fails once this many boots have started without it, so that hosttune does not ask for reboots for ever. */
#define MAX_BOOTS 3

/* The terms on which a run changes the loader. With no flag set, a change is tried for one boot. */
struct boot_terms {
	const char *profile; /* tells one profile from another; "" for the configured one */
	const char *section; /* a digest of the profile's boot section */
	bool is_direct;      /* the run goes back to what the host has had before, which needs no try */
	bool cancels;        /* the run also gives up every wish that has not passed a try */
	bool retries;        /* the run tries a section again although it has failed */
	bool is_lenient;     /* the boot need only come up, whatever becomes of GPUs and NICs */
};

struct boot_terms boot_terms(const struct host *host);
/* Whether this is the boot that the try was made for. */
bool try_is_running(struct host *host, const struct boot_try *try);
/* Whether the try is still to come, or still to be judged. False for NULL. */
bool try_is_open(const struct boot_try *try);
/* Whether the two lists ask for the same arguments, in any order. */
bool wishes_agree(struct wishes a, struct wishes b);
/* Returns the recorded failure of the boot section with that digest, or NULL. */
const struct try_failure *try_failure_of(const struct ledger *ledger, const char *section);
/* Returns the first of the loader's entries that starts the try, or NULL. */
const struct boot_entry *try_entry(const struct boot_try *try, const struct loader *loader);
/* Whether the line has all that the try is to test. A tool, or somebody at the loader's menu, may have edited it. */
bool try_is_whole(const struct ledger *ledger, const char *cmdline);
bool try_has_section(const struct boot_try *try, const char *section);
bool try_is_on_another_machine(struct host *host, const struct boot_try *try);

/* Returns a copy of the try, at that stage. */
struct boot_try *try_at_stage(const struct boot_try *try, enum try_stage stage);

/* These change the ledger that they are given, and write nothing. */

/*
 * Updates the ledger for a commit of the wanted wishes: decides which become lasting at once, and begins a try for the
 * rest. has_writes says whether the run has written any wish, and can_try whether the host allows a try. The patches
 * are not touched.
 */
void try_decide(struct host *host, struct ledger *ledger, struct wishes wanted, bool has_writes, bool can_try);
/*
 * Settles an open try from an earlier boot that is not running now. If the loader passed it over, it waits to be armed
 * again; otherwise it has failed.
 */
void try_catch_up(struct host *host, struct ledger *ledger);
void try_pass(struct ledger *ledger);
void try_fail(struct ledger *ledger, enum try_cause cause);
