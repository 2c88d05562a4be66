/* What one run knows of the boot loader and of the ledger, and what it is about to change. */
#pragma once

#include "resources/boot/try.h"

/* The draft holds one run's writes to the boot section until they are committed. */
struct boot_draft {
	struct wishes wishes;
	struct wishes former; /* the wishes before the first write of this run */
	struct map written;   /* the ids of the wishes that this run has written or removed */
	bool is_open;
	const char *new_kernel; /* the version that boot_take_in_kernel() was given, or NULL */
};

/* A cache of what has been read and worked out so far. host_forget() drops it. */
struct boot_view {
	const struct ledger *ledger;
	const struct loader *loader;
	const struct boot_plan *plan; /* of boot_wishes() */
	const bool *try_is_under_way;
	const char *guarded, *refusal; /* the wishes that boot_guard() last judged, and its answer */
};

struct boot_view *boot_view(struct host *host);
/* Returns the ledger after try_catch_up(), so a try that failed in an earlier boot is already among its failures. */
const struct ledger *boot_ledger(struct host *host);
/* Returns the loader in use. */
const struct loader *boot_loader(struct host *host);
/* Returns the loader that the ledger's wishes were written to, which need not be in use any more. */
const struct loader *boot_ledgers_loader(struct host *host);
/* Returns the loader in use or, if hosttune cannot write that one, the ledger's loader. */
const struct loader *boot_loader_to_write(struct host *host);
/* Returns the draft's wishes if a draft is open, and otherwise the ledger's wanted wishes. */
struct wishes boot_wishes(struct host *host);
/* Returns the running kernel's command line without try_additions(), or NULL in an image. */
const char *boot_running_line(struct host *host);

static inline bool boot_is_drafted(const struct host *host)
{
	return host->boot_draft && host->boot_draft->is_open;
}

/* Returns why no change can be tried on this host, as a clause; or NULL. */
const char *try_obstacle(struct host *host);
/* Returns an action such as "run:update-grub" if hosttune cannot run GRUB's generator here; otherwise NULL. */
const char *boot_generator_action(struct host *host);
