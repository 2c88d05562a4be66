/* Turns a list of wishes into a plan: the new text of each of the loader's files. Nothing is written here. */
#pragma once

#include "resources/boot/view.h"

/* A boot entry's command line under the plan. */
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
	const char *template;          /* see struct ledger */
	struct strv dropped;           /* the arguments that hosttune's script for GRUB takes out */
	const struct patch *try_patch; /* for a try with BLS entries; its `entry` is the path of the try's entry */
	const char *problem;           /* why nothing may be written, or NULL */
};

/* Returns the plan that would make all of those wishes lasting. */
const struct boot_plan *boot_plan(struct host *host, struct wishes wishes);
/* Returns boot_plan() for boot_wishes(). The result is cached. */
const struct boot_plan *boot_present_plan(struct host *host);
/* Returns the plan that makes the loader's files match the ledger, including its try if it has one. */
const struct boot_plan *boot_plan_ledger(struct host *host, const struct loader *loader, const struct ledger *ledger);

/*
 * originals.c: what the loader's files would hold if hosttune had never written them, and no tool had copied its
 * arguments.
 */

const char *original_options(struct host *host, const struct boot_entry *entry);
/* hosttune adds nothing to a recovery entry, but the entry may have been copied from a line that has its arguments. */
const char *original_recovery_options(struct host *host, const struct boot_entry *entry);
/* The text is that of LOADER_TEMPLATE. */
const char *original_template(struct host *host, const struct boot_entry *model, const char *text);
