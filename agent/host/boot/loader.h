/* Which boot loader starts the host, and which of its entries are the host's own. */
#pragma once

#include "host/boot/entries.h"

enum loader_kind {
	LOADER_OTHER, /* hosttune cannot write it */
	LOADER_GRUB,  /* grub.cfg is generated, from /etc/default/grub among others */
	LOADER_BLS,   /* a file for each kernel */
};

struct loader {
	enum loader_kind kind;
	const char *name;
	const char *advice;          /* for another loader: where its arguments are set */
	const char *config;          /* for GRUB: its grub.cfg, which an image may lack as yet */
	const char *script;          /* for GRUB: the file of ours that its generator reads */
	struct boot_entries entries; /* the usual ones; for another loader, as far as they tell of the next boot */
	struct boot_entries all;     /* also those for recovery, for a try, and of other systems */
	bool is_unified;             /* the entry is a unified kernel image */
	bool is_in_ram;              /* the root is, so nothing that is written reaches the next boot */
};

/* The one that has started this boot, as far as that can be told. Otherwise it goes by the files. */
struct loader loader_in_use(struct host *host);
/* The files of that kind, whether or not they are in use. The result is LOADER_OTHER if there are none. */
struct loader loader_of_kind(struct host *host, enum loader_kind kind);
/* Those of grub.cfg's entries that /etc/default/grub has a say in. */
struct boot_entries loader_generated_entries(struct boot_entries all);

#define LOADER_TEMPLATE "/etc/kernel/cmdline"
/* The text from which kernel-install takes a new entry's options; or NULL, and then it copies /proc/cmdline. */
const char *loader_template(struct host *host);
