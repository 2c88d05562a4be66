/*
 * A try is one boot with a changed command line, which is made lasting only if that boot comes up. These are the
 * arguments that the line gains for the try alone.
 */
#pragma once

#include "util/str.h"

#define TRY_PANIC_SECONDS "10"
/* The most bytes that try_additions() adds to a line. */
#define TRY_MAX_LENGTH 90

/*
 * Returns the arguments to append: the token, which tells this boot from all others, and those that make the host
 * reboot if the boot fails.
 */
const char *try_additions(const char *cmdline, const char *token);
/* Returns the line's token, or NULL if the line has none or is NULL. */
const char *try_token_in(const char *cmdline);
/* Returns the line without what try_additions() gave it. NULL stays NULL. */
const char *try_additions_removed(const char *cmdline);
