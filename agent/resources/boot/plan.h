/* From a list of wishes to the text of each of the loader's files. */
#pragma once

#include "resources/boot/ledger.h"

/* An entry as it would be. */
struct planned_line {
	const struct boot_entry *entry;
	const char *before, *cmdline; /* as the kernel would get it without our wishes, and with them */
};

/* A file's new text, or NULL to remove it. */
struct planned_file {
	const char *path, *text;
};

struct boot_plan {
	VEC(struct planned_line) lines;
	VEC(struct planned_file) files;
	struct patches patches;
	const char *problem; /* why nothing may be written, or NULL */
};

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
	const struct boot_plan *plan;  /* of boot_wishes() */
	const char *guarded, *refusal; /* the wishes that the guard last judged, and what it said */
};

struct boot_view *boot_view(struct host *host);
const struct ledger *boot_ledger(struct host *host);
const struct loader *boot_loader(struct host *host);
/* What has been written, or drafted. */
struct wishes boot_wishes(struct host *host);
const struct boot_plan *boot_plan(struct host *host, struct wishes wishes);
const struct boot_plan *boot_present_plan(struct host *host);

static inline bool boot_is_drafted(const struct host *host)
{
	return host->boot_draft && host->boot_draft->is_open;
}

/* "run:update-grub" if grub.cfg has to be made by hand here; otherwise NULL. */
const char *boot_generator_action(struct host *host);
