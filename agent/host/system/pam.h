/* The limits that a login gets, worked out as linux-pam's pam_limits does. */
#pragma once

#include "host/system/limits.h"

#define PAM_LIMITS_DIR "/etc/security/limits.d"

/* One way to log in: a PAM service, such as sshd. */
struct login {
	const char *obstacle;       /* why it never reaches pam_limits, naming the file; or NULL */
	const char *own_file;       /* what conf= has it read in place of limits.conf and limits.d, or NULL */
	bool reads_both;            /* the module runs twice, and the run with conf= comes second */
	const char *own_file_place; /* the line that says so */
};

VEC_NAMED(logins, struct login);

/* A user's or group's own lines. They beat "*" wherever they stand. */
struct pam_exception {
	const char *domain;
	struct limit_setting setting;
	struct limit_setting star; /* what the lines for "*" give it */
};

struct pam_limits {
	struct limit_setting everyone; /* "*" */
	struct limit_setting root;
	VEC(struct pam_exception) exceptions;
	struct conf_lines exemptions; /* "DOMAIN -" gives those users no limit from any line; the key is the domain */
};

/* The different ways in which sshd and login set limits; one plain way if the host has neither (pam_logins.c). */
struct logins pam_logins(struct host *host);
/* The files besides PAM's own that this reads (pam_logins.c). */
struct strv pam_sshd_files(struct host *host);

struct pam_limits pam_limits_of(struct host *host, const struct login *login, const struct limit_type *type);
/* pam_limits ignores what follows the digits, so "64G" is 64 KiB. */
bool pam_parse_value(const struct limit_type *type, const char *text, uint64_t *ret);
/* From one file's text, with nothing from "*" for root. */
struct pam_limits pam_limits_parse(const struct limit_type *type, const char *text);
/* Before PAM 1.5, "nofile unlimited" asks the kernel for more than it gives, and fails. */
enum truth pam_takes_unlimited_files(struct host *host);
