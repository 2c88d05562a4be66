/* The kernel command lines that the boot loader offers: GRUB's, and those of the Boot Loader Specification. */
#pragma once

#include "host/host.h"

/* Where an EFI partition, or the one that extends it, is mounted. */
#define ESP_DIRS WORDS("/boot", "/boot/efi", "/efi")
/* What the title of a BLS entry for a try ends in. */
#define BLS_TRY_TITLE " (tried once by hosttune)"

enum entry_role {
	ENTRY_USUAL,
	ENTRY_RECOVERY,
	ENTRY_TRY, /* hosttune's own, for one boot */
};

struct boot_entry {
	const char *path;
	const char *place;   /* path:line */
	const char *options; /* as they stand in the file; a line break separates those of several lines */
	const char *cmdline; /* as the kernel gets them */
	const char *ending;  /* what the generator puts after the options whatever they are, or NULL */
	const char *kernel;  /* the file that it starts */
	const char *text;    /* of a BLS entry's file */
	size_t line;
	size_t overhead; /* the length of what the loader adds, such as BOOT_IMAGE= */
	enum entry_role role;
	bool is_bls;
	bool is_custom;              /* in grub.cfg, but not made from /etc/default/grub */
	const struct map *variables; /* GRUB's, or NULL if its script language has no say */
};

VEC_NAMED(boot_entries, struct boot_entry);

/* Which program reads the BLS entries. */
enum bls_reader {
	BLS_READER_UNKNOWN, /* each file is judged by its looks */
	BLS_READER_GRUB,
	BLS_READER_SYSTEMD_BOOT,
};

struct boot_entries boot_entries_read(struct host *host, enum bls_reader bls_reader);
/* Those in a text of grub.cfg. */
struct boot_entries boot_entries_parse_grub(struct host *host, const char *path, const char *text);
struct boot_entries boot_entries_with_role(struct boot_entries all, enum entry_role role);
/* What the kernel would get if the entry had those options. */
const char *boot_entry_expand(const struct boot_entry *entry, const char *options);

/* A BLS entry's file name without ".conf", and without the "+2-1" in which a loader counts its failed boots. */
const char *boot_entry_name(const struct boot_entry *entry);
/* The value of one of a BLS entry's keys, or NULL. */
const char *boot_entry_field(const struct boot_entry *entry, const char *key);
/* A BLS entry's text with other options, one for each line that has some. All else keeps its bytes. */
const char *boot_entry_rewrite(const char *text, const char *options);
/* Where the entry's copy for a try goes. Under that name it is never the default. */
const char *boot_entry_try_path(const struct boot_entry *entry);
/* For such a file's name, or its loader's name for it. NULL is neither. */
bool boot_entry_is_try_name(const char *name);
/* What GRUB's header makes the default entry: a number, an id or a title. It may be empty. */
const char *boot_entry_grubs_default(const struct boot_entry *entry);

/* default_entry.c: the one of these BLS entries or unified kernel images that the loader starts by itself, or NULL. */
const struct boot_entry *boot_entry_default(struct host *host, struct boot_entries entries);

/* unified.c: the unified kernel image that the next boot starts, with its add-ons; or none, if that is not known. */
struct boot_entries boot_entries_unified(struct host *host, struct boot_entries bls);
