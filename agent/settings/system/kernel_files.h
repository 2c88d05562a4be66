/* The settings that name kernel files outright: sysctl and sysfs. */
#pragma once

/* Returns the path or glob under /proc/sys for a key spelt with dots or slashes, or NULL if the key is malformed. */
const char *sysctl_path(const char *key);
/* Returns the key, spelt with dots, for a path under /proc/sys. */
const char *sysctl_key(const char *path);
