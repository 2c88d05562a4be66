/* Lists of host names in Slurm's manner: "gpu[001-040,050],login1". */
#pragma once

#include "util/str.h"

#define HOSTLIST_MAX_NAMES 100000

bool hostlist_is_valid(const char *list);
bool hostlist_has(const char *list, const char *name);
/* Appends its names. False if it is not valid, or has too many. */
bool hostlist_expand(const char *list, struct strv *names);

/* The shortest such list for those names, sorted. */
const char *hostlist_fold(struct strv names);
