/*
 * What hosttune has put into the boot loader's files. Unlike the journal it outlives a boot, and an image has one. It
 * is saved before those files are written, with both the old and the new, and again after.
 */
#pragma once

#include "host/boot/loader.h"
#include "resources/boot/wish.h"

#define KERNEL_PLUGIN "kernel/install.d/99-hosttune.install"
#define MODPROBE_DROPIN "/etc/modprobe.d/zz-hosttune.conf"

/* One entry's options without our wishes, and with them. */
struct patch {
	const char *entry, *before, *after;
};

VEC_NAMED(patches, struct patch);

enum try_stage {
	TRY_UNARMED, /* the loader has yet to be told, as when somebody else has chosen the next boot's entry */
	TRY_ARMED,   /* the loader has been told, and may have started it since */
	TRY_PASSED,  /* its boot has come up, and it is being made lasting */
	TRY_STUCK,   /* likewise, but the loader's files could not be written */
};

/* One boot with the wanted wishes in place of the lasting ones. */
struct boot_try {
	enum try_stage stage;
	const char *token;    /* stands on the line of that boot */
	const char *boot_id;  /* the last one in which it was seen waiting */
	const char *machine;  /* a digest of what tells this machine from others */
	const char *panic;    /* kernel.panic from before, or NULL */
	struct strv sections; /* "DIGEST PROFILE", for each boot section that has a part in it */
	struct strv changes;  /* what it adds to the line and takes from it, as people would say it */
	struct strv devices;  /* that must come back */
	struct strv missing;  /* those that had not, when its boot last looked */
	unsigned passed_over; /* by how many boots */
	bool is_lenient;      /* it needs none of the devices */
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
	struct wishes wishes;            /* the lasting ones, which every boot gets */
	struct patches patches;          /* oldest first */
	const struct patch *booted_with; /* the one that /proc/cmdline shows, or NULL */
	const char *template;            /* LOADER_TEMPLATE as it was without our wishes, or NULL */

	struct wishes
		wanted; /* the same as the lasting ones, but during a try, or after one that was to take some out */
	const struct boot_try *try;
	const struct patch
		*tried;       /* that of the try's BLS entry, until that and any copy of it have been cleared away */
	struct strv unproven; /* the wishes of tries that have not passed, as try.c names them */
	struct try_failures failures; /* oldest first */
	bool last_try_failed;
	bool adds_to_grubenv; /* it had no next_entry before the try */
	bool is_behind;       /* this boot has shown something that is yet to be saved */
};

static inline bool ledger_has_written(const struct ledger *ledger)
{
	return ledger->loader != LOADER_OTHER && (ledger->wishes.n > 0 || ledger->try);
}

/* What cannot be read is a fault of the host. */
struct ledger ledger_load(struct host *host);
/* Returns NULL, or why it could not. One with nothing to say is removed. */
const char *ledger_save(struct host *host, const struct ledger *ledger);
/* The start of a file of our own. It lists the wishes, so that they can be undone even if the ledger is lost. */
const char *ledger_heading(struct wishes wishes);
bool ledger_heading_lists(const char *text, const struct wish *wish);
