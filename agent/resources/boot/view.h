/* What one run knows of the boot loader and of the ledger, and what it is about to change. */
#pragma once

#include "resources/boot/try.h"

struct boot_draft {
	struct wishes wishes;
	struct wishes former; /* before the first write of this run */
	struct map written;   /* ids */
	bool is_open;
	const char *new_kernel; /* for boot_take_in_kernel() */
};

/* What has been worked out so far; host_forget() drops it. */
struct boot_view {
	const struct ledger *ledger;
	const struct loader *loader;
	const struct boot_plan *plan; /* of boot_wishes() */
	const bool *try_is_under_way;
	const char *guarded, *refusal; /* the wishes that the guard last judged, and what it said */
};

struct boot_view *boot_view(struct host *host);
/* As this boot finds it: a try that an earlier boot has used up is among its failures. */
const struct ledger *boot_ledger(struct host *host);
/* The one in use. */
const struct loader *boot_loader(struct host *host);
/* The files of the loader that the ledger speaks of, which need not be in use any more. */
const struct loader *boot_ledgers_loader(struct host *host);
/* The one in use or, if that cannot be written, the ledger's. */
const struct loader *boot_loader_to_write(struct host *host);
/* What has been asked for: drafted, being tried, or lasting. */
struct wishes boot_wishes(struct host *host);
/* What this kernel was started with, but for what a try has added. NULL in an image. */
const char *boot_running_line(struct host *host);

static inline bool boot_is_drafted(const struct host *host)
{
	return host->boot_draft && host->boot_draft->is_open;
}

/* Why no change can be tried on this host, as a clause; or NULL. */
const char *try_obstacle(struct host *host);
/* "run:update-grub" if grub.cfg has to be made by hand here; otherwise NULL. */
const char *boot_generator_action(struct host *host);
