/*
 * The ledger records what hosttune has put into the boot loader's files, and what was there before. Unlike the journal
 * it outlives a boot, and an image has one. It is saved before those files are written, with both the old and the new
 * contents, and again afterwards.
 */
#pragma once

#include "host/boot/loader.h"
#include "resources/boot/wish.h"

#define KERNEL_PLUGIN "kernel/install.d/99-hosttune.install"
#define MODPROBE_DROPIN "/etc/modprobe.d/zz-hosttune.conf"

/* A patch is one boot entry's options without hosttune's wishes, and with them. */
struct patch {
	const char *entry, *before, *after;
};

VEC_NAMED(patches, struct patch);

enum try_stage {
	TRY_UNARMED, /* the loader has yet to be told, as when somebody else has chosen the next boot's entry */
	TRY_ARMED,   /* the loader has been told, and may have started the try since */
	TRY_PASSED,  /* the try's boot has come up, and its wishes are being made lasting */
	TRY_STUCK,   /* the try has passed, but the loader's files could not be written */
};

/* A try is one boot with the wanted wishes in place of the lasting ones. It has nothing to do with `hosttune trial`. */
struct boot_try {
	enum try_stage stage;
	const char *token;    /* marks the command line of the try's boot */
	const char *boot_id;  /* the last boot in which the try was seen waiting */
	const char *machine;  /* a digest of what tells this machine from others */
	const char *panic;    /* kernel.panic from before the try, or NULL */
	struct strv sections; /* "DIGEST PROFILE", for each boot section that has a part in the try */
	struct strv changes;  /* what the try adds to the line and takes from it, in words */
	struct strv devices;  /* the devices that must come back in the try's boot */
	struct strv missing;  /* the devices that had not come back at the last look */
	unsigned passed_over; /* how many boots have started without the try */
	bool is_lenient;      /* the boot need only come up, whatever becomes of the devices */
};

enum try_cause {
	TRY_DID_NOT_COME_UP,
	TRY_LOST_DEVICES,
	TRY_WAS_NOT_STARTED,
	TRY_WAS_EDITED,
};

struct try_failure {
	enum try_cause cause;
	const char *token;
	struct strv sections, changes, missing; /* as in the try */
};

VEC_NAMED(try_failures, struct try_failure);

struct ledger {
	enum loader_kind loader;
	struct wishes wishes;            /* the lasting wishes, which every boot gets */
	struct patches patches;          /* oldest first */
	const struct patch *booted_with; /* the patch that /proc/cmdline shows, or NULL */
	const char *template;            /* LOADER_TEMPLATE as it was without our wishes, or NULL */

	/*
	 * The wishes that the engine reads and writes. They equal the lasting ones, except during a try, and after a
	 * failed try that was to remove some.
	 */
	struct wishes wanted;
	const struct boot_try *try;
	/* The patch of the try's BLS entry, until that entry and any copy of it have been cleared away. */
	const struct patch *tried;
	struct strv unproven;         /* the wishes of tries that have not passed, named by name_of() in try.c */
	struct try_failures failures; /* oldest first */
	bool last_try_failed;
	bool adds_to_grubenv; /* grubenv had no next_entry before the try */
	bool is_behind;       /* this boot has changed the ledger in memory, and that is yet to be saved */
};

static inline bool ledger_has_written(const struct ledger *ledger)
{
	return ledger->loader != LOADER_OTHER && (ledger->wishes.n > 0 || ledger->try);
}

/* If the ledger cannot be read, this notes a fault in the host and returns an empty one. */
struct ledger ledger_load(struct host *host);
/* Returns NULL, or why it could not save the ledger. An empty ledger's file is removed. */
const char *ledger_save(struct host *host, const struct ledger *ledger);
/*
 * Returns the heading for a file of hosttune's own. It lists the wishes, so that they can be undone even if the ledger
 * is lost.
 */
const char *ledger_heading(struct wishes wishes);
bool ledger_heading_lists(const char *text, const struct wish *wish);
