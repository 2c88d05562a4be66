/* What other tuners write into the kernel's files. */
#pragma once

#include "host/host.h"
#include "profile/profile.h"

#define ANY_FILE "/*"

/* One value that something else writes. */
struct rival {
	const char *path;             /* a glob for the kernel's file */
	struct constraint value;      /* empty if it is not known */
	const char *who;              /* a file and line, or a unit */
	bool is_later;                /* it writes after hosttune has at boot, or again later */
	const struct map *exceptions; /* files that the glob leaves out, or NULL */
	const char *doubt;            /* why it may not apply, as the end of a sentence; or NULL */
};

VEC_NAMED(rivals, struct rival);

/* The files of tmpfiles.d and sysfs.conf are many, and hosttune.service always runs after them, so they are optional.
 */
struct rivals rivals_find(struct host *host, bool with_tmpfiles);

/* What TuneD's active profiles set. */
struct tuned_settings {
	struct entries entries;
	struct strv lost; /* the lines that could not be translated, and may set more */
	bool is_known;    /* false if no profile can be read; TuneD then picks one at boot, and may set anything */
};

struct tuned_settings rivals_read_tuned(struct host *host);
