/* Resource limits, as PAM, systemd and /proc spell them. Values here are bytes or counts, or UNLIMITED. */
#pragma once

#include "host/conf.h"

#define PAM_LIMITS_DIR "/etc/security/limits.d"

struct limit {
	uint64_t soft, hard;
};

struct limit_type {
	const char *name;      /* PAM's and the profile's */
	const char *directive; /* systemd's, in a unit */
	const char *label;     /* in /proc/PID/limits */
	int resource;          /* for getrlimit() */
	bool bytes;            /* PAM counts those in KiB */
	struct limit initial;  /* systemd's built-in default */
};

/* A limit, and the lines that set each half. A line is NULL where nothing does. */
struct limit_setting {
	struct limit limit;
	const struct conf_line *soft_line, *hard_line;
};

/* A user's or group's own line in PAM's files. It beats "*" wherever it stands. */
struct pam_exception {
	const char *domain;
	struct limit_setting setting;
};

struct pam_limits {
	struct limit_setting everyone; /* "*" */
	struct limit_setting root;     /* Debian's "*" leaves root out, so only its own lines count */
	VEC(struct pam_exception) exceptions;
};

const struct limit_type *limit_type_find(const char *name);

struct pam_limits limits_from_pam_lines(const struct limit_type *type, struct conf_lines lines);
struct pam_limits limits_from_pam(struct host *host, const struct limit_type *type);
/* The PAM configuration through which a login would miss pam_limits, or NULL. */
const char *limits_pam_ignored_by(struct host *host);

/* Applies the key's assignments to the setting, in order. Like systemd, it ignores those it cannot parse. */
void limits_from_systemd_lines(const struct limit_type *type, struct conf_lines lines, const char *section,
			       const char *key, struct limit_setting *setting);
/* DefaultLimit...= of the manager. */
struct limit_setting limits_from_manager(struct host *host, const struct limit_type *type);

/* False if the process has gone. */
bool limits_from_process(struct host *host, const struct limit_type *type, unsigned pid, struct limit *ret);
/* The highest that the kernel lets a process have; "unlimited" means this. */
uint64_t limits_ceiling(struct host *host, const struct limit_type *type);
