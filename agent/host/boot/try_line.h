/* What a kernel command line gains for the one boot in which it is tried. */
#pragma once

#include "util/str.h"

#define TRY_PANIC_SECONDS "10"
/* The most that try_additions() makes a line longer by. */
#define TRY_MAX_LENGTH 90

/* The token, which tells that boot from all others, and what makes the line reboot the host if it fails. */
const char *try_additions(const char *cmdline, const char *token);
/* NULL if the line has none, or is NULL. */
const char *try_token_in(const char *cmdline);
/* The line as it would be without them. NULL stays NULL. */
const char *try_additions_removed(const char *cmdline);
