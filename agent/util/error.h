/* Exit statuses, and the error that ends a command, with the place in a file that it points at. */
#pragma once

#include "util/credential.h"

enum exit_code {
	EXIT_OK = 0,
	EXIT_DRIFT = 1,
	EXIT_USAGE = 2,
	EXIT_PENDING = 3,
	EXIT_TROUBLE = 4,
	/* Only `hosttune exec` uses these, with the meanings that env(1) gives them. */
	EXIT_EXEC_FAILED = 125,
	EXIT_CANNOT_EXECUTE = 126,
	EXIT_NOT_FOUND = 127,
};

struct source {
	const char *name;
	const char *text; /* UTF-8, for quoting a line */
};

/* Lines and columns count from 1; 0 means not known. */
struct origin {
	const struct source *source;
	unsigned line;
	unsigned column;
};

struct error {
	enum exit_code code;
	const char *message;
	struct origin origin;
	bool left_changes; /* the host was left changed; only a trial's error sets this */
};

static inline int error_fill(struct error *error, enum exit_code code, struct origin origin, const char *message)
{
	*error = (struct error){ code, credential_mask(message), origin };
	return -1;
}

/* Both fill in the error from a printf() format, and evaluate to -1. error_at() is for bad input, and so exits 2. */
#define error_set(error, code, ...) error_fill(error, code, (struct origin){ 0 }, str_fmt(__VA_ARGS__))
#define error_at(error, origin, ...) error_fill(error, EXIT_USAGE, origin, str_fmt(__VA_ARGS__))

/* "file:line", or NULL if there is no file. */
const char *origin_format(struct origin origin);
/* Returns the text of the line that the origin points at, or NULL. */
const char *origin_line(struct origin origin);
/* Returns the place in the source just after `text`, which must be a prefix of the source's text. */
struct origin origin_after(const struct source *source, const char *text);

/* strerror() for an errno of either sign. */
const char *errno_text(int error);
