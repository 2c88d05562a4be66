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

struct ledger {
	enum loader_kind loader;
	struct wishes wishes;
	struct patches patches;          /* oldest first */
	const struct patch *booted_with; /* the one that /proc/cmdline shows, or NULL */
};

/* What cannot be read is a fault of the host. */
struct ledger ledger_load(struct host *host);
/* Returns NULL, or why it could not. One with nothing to say is removed. */
const char *ledger_save(struct host *host, const struct ledger *ledger);
/* The start of a file of our own. It lists the wishes, so that they can be undone even if the ledger is lost. */
const char *ledger_heading(struct wishes wishes);
bool ledger_heading_lists(const char *text, const struct wish *wish);
