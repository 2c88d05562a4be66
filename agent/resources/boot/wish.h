/*
 * A wish is one thing that the boot section asks of the kernel's command line: that some arguments are there, or that
 * one is not.
 */
#pragma once

#include "host/host.h"

#define BOOT_SECTION "boot"
#define BOOT_ARGUMENTS BOOT_SECTION ".arguments"
#define BOOT_WITHOUT BOOT_SECTION ".without"
#define BOOT_MODULE_OPTIONS BOOT_SECTION ".module_options"
#define BOOT_BLACKLIST BOOT_SECTION ".blacklist"
#define BOOT_CHECK "cmdline" /* like boot.arguments, but never written */

/* x86 and Arm both take 2048 bytes, with the final NUL. */
#define MAX_CMDLINE 2047

struct wish {
	const char *id; /* the same for all values of one argument, so that a new one replaces the old */
	const char *setting;
	const char *typed;         /* the value, as the profile has it */
	const char *text;          /* the arguments that must be there or, for boot.without, the one that must not */
	struct strv loaded;        /* the modules that the profile loads, and that a blacklist thus allows */
	uint64_t usual_page_bytes; /* the page size that a bare hugepages= counts; see wish_fit() */

	/* These are set once the wish has been written. */
	const char *boot_id; /* the boot in which it was written; NULL in an image */
	unsigned boots;      /* how many boots have had to write it while it was not in effect */
};

VEC_NAMED(wishes, struct wish);

static inline bool wish_forbids(const struct wish *wish)
{
	return streq(wish->setting, BOOT_WITHOUT);
}

/* Whether modprobe.d can stand in for the command line. */
static inline bool wish_is_for_module(const struct wish *wish)
{
	return !wish_forbids(wish) && !streq(wish->setting, BOOT_ARGUMENTS);
}

struct wish wish_new(const char *setting, const char *typed, const char *text);
/* Sets usual_page_bytes for the host. Without this call, the wish is judged as for a kernel with pages of 4K. */
void wish_fit(struct wish *wish, struct host *host);
/* A wish as one line, for the journal and hosttune's files. wish_parse() fails for what no profile could have asked. */
const char *wish_format(const struct wish *wish);
bool wish_parse(const char *state, struct wish *ret);
/* Whether the line satisfies the wish. ret_found, which may be NULL, gets what the line has for the same argument. */
bool wish_holds(const struct wish *wish, const char *cmdline, const char **ret_found);
/* Whether the ending, which follows all other arguments, keeps any line from satisfying the wish. It may be NULL. */
bool wish_is_overruled(const struct wish *wish, const char *ending);
/* Whether no command line can satisfy both. */
bool wishes_clash(const struct wish *a, const struct wish *b);
/* Returns the arguments that the wishes add, as one line. */
const char *wishes_line(struct wishes wishes);
const struct wish *wishes_find(struct wishes wishes, const char *id);
/* Whether the list has a wish with the same id and the same text. */
bool wishes_have(struct wishes wishes, const struct wish *wish);
/*
 * Returns a new list in which the wish replaces the one with that id, and any that it clashes with. A NULL wish only
 * removes the one with that id.
 */
struct wishes wishes_with(struct wishes wishes, const char *id, const struct wish *wish);
/* Like wishes_with(), for each of the others in turn. */
struct wishes wishes_with_all(struct wishes wishes, struct wishes others);

/* Returns why some loader would not pass the text to the kernel as it is typed, or NULL. */
const char *boot_text_problem(const char *text);
/* Returns the arguments in the text that choose the root, init or the initramfs, or how those start. */
struct strv boot_vital_arguments(const char *text);
