/* What may leave a host. Credentials are masked, and what tells the host from its twins is left out. */
#pragma once

#include "host/fs/fs.h"

/* The value of a setting or of a property of an inventory; with a name of "", any text. NULL stays NULL. */
const char *redact_value(const char *name, const char *value);
const char *redact_cmdline(const char *cmdline);

/* How a snapshot treats a file that hosttune has read, by its place. */
enum redaction {
	REDACT_FILE,    /* it is not saved */
	REDACT_CONTENT, /* only its name counts, even if that was merely listed */
	REDACT_NOTHING,
	REDACT_KERNEL_VALUE,
	REDACT_CMDLINE,
	REDACT_LINES,   /* only the lines that hosttune reads are kept, each under its old number */
	REDACT_PROFILE, /* see redact_profile.h */
	REDACT_STATE,   /* likewise */
};

struct file_rule {
	const char *const *paths; /* globs, in which "*" matches a slash too */
	enum redaction redaction;
	bool may_be_closed; /* a snapshot is whole without it, if it cannot be read */
	/* For REDACT_LINES: globs for the lines that are kept, or NULL for all that hold no secret. */
	const char *const *kept;
	const char *const *shortened; /* likewise, for those of which two words are kept */
};

const struct file_rule *redact_rule(const char *path);
/* The text to save, or NULL for no file. Not for profiles and state. */
const char *redact_file(const struct file_rule *rule, const char *path, const struct fs_file *file);
