/* The limits that a login gets, worked out as linux-pam's pam_limits does. */
#pragma once

#include "host/system/limits.h"

#define PAM_LIMITS_DIR "/etc/security/limits.d"

/* One way to log in: a PAM service, such as sshd. */
struct login {
	const char *obstacle;       /* why this login never reaches pam_limits, naming the file; or NULL */
	const char *own_file;       /* the file that conf= names in place of limits.conf and limits.d, or NULL */
	bool reads_both;            /* the module runs twice, and the run with conf= comes second */
	const char *own_file_place; /* the line with that conf= */
};

VEC_NAMED(logins, struct login);

/* An exception is the lines for one user or group. They beat the lines for "*", wherever they stand. */
struct pam_exception {
	const char *domain;
	struct limit_setting setting;
	struct limit_setting star; /* what the lines for "*" give this domain */
};

struct pam_limits {
	struct limit_setting everyone; /* "*" */
	struct limit_setting root;
	VEC(struct pam_exception) exceptions;
	struct conf_lines exemptions; /* "DOMAIN -" gives those users no limit from any line; the key is the domain */
};

/*
 * Returns the distinct ways in which sshd and login set limits. On a host with neither, one other service stands in for
 * them (pam_logins.c).
 */
struct logins pam_logins(struct host *host);
/* Returns sshd's configuration files, which pam_logins() reads besides PAM's own. */
struct strv pam_sshd_files(struct host *host);

struct pam_limits pam_limits_of(struct host *host, const struct login *login, const struct limit_type *type);
/* pam_limits ignores what follows the digits, so "64G" is 64 KiB. */
bool pam_parse_value(const struct limit_type *type, const char *text, uint64_t *ret);
/* Works out the limits from one file's text. Root gets nothing from the lines for "*". */
struct pam_limits pam_limits_parse(const struct limit_type *type, const char *text);
/* Whether pam_limits can set "nofile unlimited". Before PAM 1.5 it asks the kernel for too much, and fails. */
enum truth pam_takes_unlimited_files(struct host *host);
