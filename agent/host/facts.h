/* What `when` and `require` can ask about a host. */
#pragma once

#include "host/host.h"

enum truth {
	TRUTH_NO,
	TRUTH_YES,
	TRUTH_UNKNOWN,
};

const char *const *facts_names(void);

/* A value for that fact in its one spelling, or NULL and the cause. */
const char *facts_parse(const char *name, const char *text, const char **ret_cause);

/* Takes "KEY=VALUE" from --fact. */
int facts_supply(struct host *host, const char *assignment, struct error *error);

/* NULL if it cannot be told. Not for "device", which has no single value. */
const char *facts_get(struct host *host, const char *name);

/* Whether the fact has any of these values, as facts_parse() returned them. */
enum truth facts_test(struct host *host, const char *name, struct strv values);
