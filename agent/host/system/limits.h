/* Resource limits, as PAM, systemd and /proc spell them. Values here are bytes or counts, or UNLIMITED. */
#pragma once

#include "host/fs/conf.h"

/* The kernel's default for fs.nr_open, which is all that can be counted on after a boot. */
#define USUAL_FILES_CEILING 1048576

struct limit {
	uint64_t soft, hard;
};

struct limit_type {
	const char *name;      /* PAM's and the profile's */
	const char *directive; /* systemd's, in a unit */
	const char *label;     /* in /proc/PID/limits */
	int resource;          /* for getrlimit() */
	bool bytes;            /* the limit is a size, which PAM counts in KiB */

	bool is_inherited;    /* systemd has no default, and passes on what the kernel or the distribution gave it */
	struct limit initial; /* systemd's built-in default */
};

/* A limit, and the lines that set its soft and its hard half. A line is NULL where nothing sets that half. */
struct limit_setting {
	struct limit limit;
	const struct conf_line *soft_line, *hard_line;
};

const struct limit_type *limit_type_find(const char *name);

/* Applies the key's assignments to the setting, in order. Like systemd, it ignores those it cannot parse. */
void limits_from_systemd_lines(const struct limit_type *type, struct conf_lines lines, const char *section,
			       const char *key, struct limit_setting *setting);
/* Returns the manager's DefaultLimit...=, as system.conf and its drop-ins set it. */
struct limit_setting limits_from_manager(struct host *host, const struct limit_type *type);

/* False if the process has gone. */
bool limits_from_process(struct host *host, const struct limit_type *type, unsigned pid, struct limit *ret);
/* Whether the kernel lets the process lock memory whatever its limit. `process` is a PID as text, or "self". */
bool limits_may_lock_all(struct host *host, const char *process);
/* Returns the highest limit that the kernel allows, which is what "unlimited" comes to; UNLIMITED if none is known. */
uint64_t limits_ceiling(struct host *host, const struct limit_type *type);
