/* Lists of host names in Slurm's manner: "gpu[001-040,050],login1". */
#pragma once

#include "util/str.h"

#define HOSTLIST_MAX_NAMES 100000

bool hostlist_is_valid(const char *list);
bool hostlist_has(const char *list, const char *name);
/* Appends the list's names. Returns false if the list is not valid, or has more than HOSTLIST_MAX_NAMES. */
bool hostlist_expand(const char *list, struct strv *names);

/* Returns a sorted list of the names, in which those that differ only in a final number are folded into ranges. */
const char *hostlist_fold(struct strv names);
