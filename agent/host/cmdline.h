/* Kernel command lines, read as the kernel reads them. */
#pragma once

#include "util/str.h"

/* The arguments before "--", without their quotes, and with underscores for the dashes in their names. */
struct strv cmdline_split(const char *text);
/* Whether each use of that argument adds to the others, as with console= and pci=, or the last one wins. */
bool cmdline_is_repeatable(const char *argument);

/*
 * Whether the phrase is in effect: its arguments are there in that order, and none is overruled by a later one.
 * *ret_found is the arguments that have the phrase's names.
 */
bool cmdline_has(const char *cmdline, const char *phrase, const char **ret_found);
