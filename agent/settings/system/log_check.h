/* What the checks of the kernel's log share. */
#pragma once

#include "settings/setting.h"

/* Returns the kernel's log. If the log cannot be read, adds a claim that says why, and returns NULL. */
const struct kernel_log *log_check_read(struct expansion *expansion);
/*
 * Adds an unknown claim which says that the log has wrapped, and may have lost some of the things named, such as
 * "Xids". A lenient claim is only a warning, except under --strict.
 */
void log_check_wrapped(struct expansion *expansion, const char *things, bool lenient);
