/*
 * A changed boot section is tried for one boot, and lasts only if that boot comes up. This is the record of such a try:
 * how it begins, and what later boots make of it.
 */
#pragma once

#include "host/system/units.h"
#include "resources/boot/view.h"

/* If so many boots have not helped, asking for another would never end. */
#define MAX_BOOTS 3

/* Why no change can be tried on this host, as a clause; or NULL. */
const char *try_obstacle(struct host *host);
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

/* What the ledger becomes when a draft with those wishes is committed. Its patches are not touched. */
void try_decide(struct host *host, struct ledger *ledger, const struct boot_draft *draft);
/* For a try from an earlier boot that is not running: either the loader has passed it over, or it has failed. */
void try_catch_up(struct host *host, struct ledger *ledger);
void try_pass(struct ledger *ledger);
void try_fail(struct ledger *ledger, enum try_cause cause);

/* confirm.c */

/* Whether the wanted wishes are on their way into the usual entries: this boot tries them, or the loader will. */
bool try_is_under_way(struct host *host);

/*
 * Brings the ledger and the loader's files up to date with what this boot shows. A try that is running fails once its
 * devices have had that long since multi-user.target. It needs the lock, and returns NULL or why it could not.
 */
const char *try_settle(struct host *host, unsigned patience_ms);
/* What the boot of a try still waits for: multi-user.target, or else those devices. */
struct try_progress {
	bool has_come_up;
	uint64_t up_ms;
	struct strv missing;
};

struct try_progress try_progress(struct host *host, const struct boot_try *try);

/* try_words.c: sentences for people. */

const char *try_failure_in_words(const struct try_failure *failure);
/* The first few. */
const char *try_changes_in_words(struct strv changes);
/* How a wish that is not lasting gets there, before its write or after; or NULL. */
const char *try_way_there(struct host *host, bool is_unwritten);
/* When a change will be tried, or what its boot still waits for. */
const char *try_outlook(struct host *host);
