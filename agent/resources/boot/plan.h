/* From a list of wishes to the text of each of the loader's files. */
#pragma once

#include "resources/boot/view.h"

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
	const char *template;          /* as in the ledger */
	struct strv dropped;           /* the pieces that GRUB's script takes out */
	const struct patch *try_patch; /* for a try with BLS entries, with the path of its entry */
	const char *problem;           /* why nothing may be written, or NULL */
};

/* As if all of those wishes were lasting. */
const struct boot_plan *boot_plan(struct host *host, struct wishes wishes);
const struct boot_plan *boot_present_plan(struct host *host);
/* What it takes for that loader's files to be as the ledger says, with its try if it has one. */
const struct boot_plan *boot_plan_ledger(struct host *host, const struct loader *loader, const struct ledger *ledger);

/* originals.c: what the loader's files would hold had hosttune never written them, nor anything copied from it. */

const char *original_options(struct host *host, const struct boot_entry *entry);
/* For an entry for recovery, which is never written, but may have been made from one that is. */
const char *original_recovery_options(struct host *host, const struct boot_entry *entry);
/* For the text of LOADER_TEMPLATE. */
const char *original_template(struct host *host, const struct boot_entry *model, const char *text);
