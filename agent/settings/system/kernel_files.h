/* The settings that name kernel files outright: sysctl and sysfs. */
#pragma once

/* The path or glob under /proc/sys for a key in either of sysctl's spellings, or NULL if it can be no key. */
const char *sysctl_path(const char *key);
/* The key in its usual spelling, for such a path. */
const char *sysctl_key(const char *path);
