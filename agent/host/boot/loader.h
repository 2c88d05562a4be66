/* Which boot loader starts the host, and which of its entries are the host's own. */
#pragma once

#include "host/boot/entries.h"

enum loader_kind {
	LOADER_OTHER, /* hosttune cannot write its configuration */
	LOADER_GRUB,  /* grub.cfg is generated, from /etc/default/grub among others */
	LOADER_BLS,   /* a file for each kernel */
};

struct loader {
	enum loader_kind kind;
	const char *name;
	const char *advice;          /* for LOADER_OTHER: where the user can set arguments */
	const char *config;          /* for GRUB: its grub.cfg, which an image may lack as yet */
	const char *script;          /* for GRUB: hosttune's file that its generator reads */
	struct boot_entries entries; /* the usual ones; for LOADER_OTHER, those known to show the next boot */
	struct boot_entries all;     /* also the entries for recovery, for a try, and of other systems */
	bool is_unified;             /* the entry is a unified kernel image */
	bool is_in_ram;              /* the root is in RAM, so no write reaches the next boot */
};

/* Returns the loader that has started this boot. Where that cannot be told, it goes by the installed files. */
struct loader loader_in_use(struct host *host);
/* Describes the installed loader of that kind, in use or not. The result's kind is LOADER_OTHER if there is none. */
struct loader loader_of_kind(struct host *host, enum loader_kind kind);
/* Returns the entries of grub.cfg that are generated from /etc/default/grub. */
struct boot_entries loader_generated_entries(struct boot_entries all);

#define LOADER_TEMPLATE "/etc/kernel/cmdline"
/* Returns the text from which kernel-install takes a new entry's options, or NULL if it would copy /proc/cmdline. */
const char *loader_template(struct host *host);
