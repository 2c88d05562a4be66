/*
 * Boot entries. A boot entry is one choice in the loader's menu, with its kernel command line. It is read from
 * grub.cfg, or from a file of the Boot Loader Specification (BLS).
 */
#pragma once

#include "host/host.h"

/* Where an EFI partition, or the one that extends it, is mounted. */
#define ESP_DIRS WORDS("/boot", "/boot/efi", "/efi")
/* The end of the title of a BLS entry that is made for a try (try_line.h). */
#define BLS_TRY_TITLE " (tried once by hosttune)"

enum entry_role {
	ENTRY_USUAL,
	ENTRY_RECOVERY,
	ENTRY_TRY, /* hosttune's own, for a try */
};

struct boot_entry {
	const char *path;
	const char *place;   /* path:line */
	const char *options; /* as they stand in the file; a line break separates those of several lines */
	const char *cmdline; /* as the kernel gets them */
	const char *ending;  /* what GRUB's generator always puts after the options, or NULL */
	const char *kernel;  /* the file that it starts */
	const char *text;    /* the whole file, for a BLS entry */
	size_t line;
	size_t overhead; /* the length of what the loader adds, such as BOOT_IMAGE= */
	enum entry_role role;
	bool is_bls;
	bool is_custom;              /* in grub.cfg, but not made from /etc/default/grub */
	const struct map *variables; /* GRUB's variables, or NULL if GRUB does not read the entry */
};

VEC_NAMED(boot_entries, struct boot_entry);

/* Which program reads the BLS entries. */
enum bls_reader {
	BLS_READER_UNKNOWN, /* the reader is guessed from each file's content */
	BLS_READER_GRUB,
	BLS_READER_SYSTEMD_BOOT,
};

struct boot_entries boot_entries_read(struct host *host, enum bls_reader bls_reader);
/* Returns the entries in a text of grub.cfg, which need not be on disk yet. */
struct boot_entries boot_entries_parse_grub(struct host *host, const char *path, const char *text);
struct boot_entries boot_entries_with_role(struct boot_entries all, enum entry_role role);
/* What the kernel would get if the entry had those options. */
const char *boot_entry_expand(const struct boot_entry *entry, const char *options);

/* A BLS entry's file name without ".conf", and without the "+2-1" in which a loader counts its failed boots. */
const char *boot_entry_name(const struct boot_entry *entry);
/* The value of one of a BLS entry's keys, or NULL. */
const char *boot_entry_field(const struct boot_entry *entry, const char *key);
/*
 * Returns a BLS entry's text with its options replaced. `options` has one line for each "options" line of the text. All
 * other bytes are kept.
 */
const char *boot_entry_rewrite(const char *text, const char *options);
/* Returns the path for the entry's copy for a try. Its name sorts so that the copy is never the default. */
const char *boot_entry_try_path(const struct boot_entry *entry);
/* Whether the name is that of such a copy, as a file or as the loader calls it. Returns false for NULL. */
bool boot_entry_is_try_name(const char *name);
/* Returns the default entry that the header of grub.cfg sets: a number, an id or a title. It may be empty. */
const char *boot_entry_grubs_default(const struct boot_entry *entry);

/*
 * Returns the one of these BLS entries or unified kernel images that the loader starts by default, or NULL if the list
 * is empty (default_entry.c).
 */
const struct boot_entry *boot_entry_default(struct host *host, struct boot_entries entries);

/*
 * Returns one entry for the unified kernel image that the next boot starts, with the arguments of its add-ons. The list
 * is empty if that image or its command line is not known (unified.c).
 */
struct boot_entries boot_entries_unified(struct host *host, struct boot_entries bls);
