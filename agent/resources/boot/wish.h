/* One thing that is asked of the kernel's command line. */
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
	const char *id; /* another value for the same subject has the same */
	const char *setting;
	const char *typed;         /* the value, as the profile has it */
	const char *text;          /* the arguments that must be there or, for boot.without, the one that must not */
	struct strv loaded;        /* the modules that its profile wants loaded, which a blacklist does not forbid */
	uint64_t usual_page_bytes; /* what hugepages= counts on its host; see wish_fit() */

	/* Once it has been written. */
	const char *boot_id; /* in which; NULL in an image */
	unsigned boots;      /* in how many boots it has had to be written, and was not in effect */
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
/* Until then, a wish is judged as by a kernel with pages of 4K. */
void wish_fit(struct wish *wish, struct host *host);
/* On one line, for the journal and for our files. Parsing is false for what no profile could have asked. */
const char *wish_format(const struct wish *wish);
bool wish_parse(const char *state, struct wish *ret);
/* *ret_found, which may be NULL, is what the command line has on that subject. */
bool wish_holds(const struct wish *wish, const char *cmdline, const char **ret_found);
/* Whether no line with that ending, which may be NULL, can satisfy it. */
bool wish_is_overruled(const struct wish *wish, const char *ending);
/* Whether no command line can satisfy both. */
bool wishes_clash(const struct wish *a, const struct wish *b);
/* The arguments that they ask for. */
const char *wishes_line(struct wishes wishes);
const struct wish *wishes_find(struct wishes wishes, const char *id);
/* Whether one of them has that wish's id and its text. */
bool wishes_have(struct wishes wishes, const struct wish *wish);
/* A new list, where that wish replaces the one with the id and any that it clashes with. NULL only takes that out. */
struct wishes wishes_with(struct wishes wishes, const char *id, const struct wish *wish);
/* The same for each of the others in turn. */
struct wishes wishes_with_all(struct wishes wishes, struct wishes others);

/* Why the text cannot reach the kernel as it is typed, through any loader; or NULL. */
const char *boot_text_problem(const char *text);
/* Those of the arguments that choose the root, init or the initramfs, or how they start. */
struct strv boot_vital_arguments(const char *text);
