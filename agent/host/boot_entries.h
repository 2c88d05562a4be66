#pragma once

/* The kernel command lines that the boot loader offers: GRUB's, and those of the Boot Loader Specification. */

#include "host/host.h"
#include "util/mem.h"

struct boot_entry {
	const char *place; /* path:line */
	const char *cmdline;
};

struct boot_entries {
	struct boot_entry *at;
	size_t n;
	size_t capacity;
};

/* Without those for recovery. */
struct boot_entries boot_entries_read(struct host *host);
