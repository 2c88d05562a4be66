#pragma once

#include "profile/files.h"
#include "profile/merge.h"

/*
 * Prints a TuneD profile (its file or its folder), a sysctl.conf or a limits.conf as a profile. Returns how many lines
 * could not be carried over, or -1.
 */
int import_profile(struct host *host, const char *path, struct buf *out, struct error *error);
/* Like import_profile(), for a file that has already been read. */
int import_file(struct host *host, const struct profile_file *file, struct buf *out, struct error *error);
/*
 * Gives the entries that such a file sets on this host. *ret_lost gets the lines that could not be carried over, which
 * may set more.
 */
int import_for_host(struct host *host, const struct profile_file *file, struct entries *ret, struct strv *ret_lost,
		    struct error *error);
