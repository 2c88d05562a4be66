/* The history is the list of the runs that have written to the host. It lasts across boots. */
#pragma once

#include "host/host.h"

/*
 * An alteration is one value that a run changed. A value of NULL means none, or a secret that the reader may not see.
 */
struct alteration {
	const char *setting, *target;
	const char *before, *after;
	bool secret; /* only root may read the values */
};

VEC_NAMED(alterations, struct alteration);

/* One run in the history. After history_load(), every text in it is printable. */
struct history_run {
	const char *time; /* of the last repeat, if there are several */
	const char *boot, *command, *by, *profile;
	unsigned generation, exit_code;
	unsigned repeats; /* how many runs it stands for */
	struct alterations changes;
};

struct history {
	VEC(struct history_run) runs; /* oldest first */
	size_t damaged_lines;
};

/*
 * Appends the run; the caller must hold the writers' lock. With may_fold, a run that is just like the one before only
 * raises that one's count. If the disk cannot be written, or with defer, the run waits in /run. Returns what went
 * wrong, or NULL.
 */
const char *history_append(struct host *host, const struct history_run *run, bool may_fold, bool defer);
/* Moves to disk the runs that have been waiting in /run. Returns what went wrong, or NULL. */
const char *history_flush(struct host *host);
/* Loads root's history if the caller may read it, and otherwise the public one, which has no secrets. */
int history_load(struct host *host, struct history *ret, struct error *error);

/* The line format (history_format.c). */

/* Returns the run's line. Secrets are left out unless for_root is set. */
const char *history_line(const struct history_run *run, bool for_root);
/* Returns the short line that stands for a repeat of the given line. */
const char *history_repeat_line(const char *line, const char *time);
/* Whether the last line of the text is for the same run as the given line, apart from its time. */
bool history_ends_alike(const char *text, size_t size, const char *line);
/* Appends the runs in the text to the history. The text is modified, and the runs point into it. */
void history_parse(char *text, size_t size, struct history *history);
