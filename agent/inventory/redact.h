/*
 * Decides what may leave a host. Credentials are masked, and values that identify the host among its twins are left
 * out.
 */
#pragma once

#include "host/fs/fs.h"

/* Masks the value of the named setting or inventory property. With a name of "", it masks any text. NULL stays NULL. */
const char *redact_value(const char *name, const char *value);
const char *redact_cmdline(const char *cmdline);

/* How a snapshot treats a file that hosttune has read. The file's path decides. */
enum redaction {
	REDACT_FILE,    /* the file is not saved */
	REDACT_CONTENT, /* the file is saved empty, even if it was only listed */
	REDACT_NOTHING,
	REDACT_KERNEL_VALUE,
	REDACT_CMDLINE,
	REDACT_LINES,   /* only the lines that hosttune reads are kept, each under its old number */
	REDACT_PROFILE, /* see redact_profile.h */
	REDACT_STATE,   /* see redact_profile.h */
};

struct file_rule {
	const char *const *paths; /* globs, in which "*" matches a slash too */
	enum redaction redaction;
	bool may_be_closed; /* the snapshot still counts as complete if the file cannot be read */
	/* For REDACT_LINES: globs for the lines that are kept, or NULL for all that hold no secret. */
	const char *const *kept;
	const char *const *shortened; /* globs for the lines of which only the first two words are kept */
};

const struct file_rule *redact_rule(const char *path);
/* Returns the text to save, or NULL if the file is left out. It is not for REDACT_PROFILE or REDACT_STATE. */
const char *redact_file(const struct file_rule *rule, const char *path, const struct fs_file *file);
