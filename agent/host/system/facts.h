/* A fact is something about a host that `when` and `require` can test, such as its architecture. */
#pragma once

#include "host/host.h"

const char *const *facts_names(void);

/* Returns the canonical spelling of a value for that fact, or NULL with *ret_cause set. */
const char *facts_parse(const char *name, const char *text, const char **ret_cause);

/* Takes "KEY=VALUE" from --fact. */
int facts_supply(struct host *host, const char *assignment, struct error *error);

/* Returns the fact's value, or NULL if it cannot be told. Do not ask for "device", which has no single value. */
const char *facts_get(struct host *host, const char *name);

/* The fact "memory", or 0. */
uint64_t facts_memory_bytes(struct host *host);
/* The size that hugepages= counts if no argument gives one: 2M with pages of 4K, and 512M with those of 64K. */
uint64_t facts_usual_huge_page(struct host *host);

/*
 * A test passes if the fact has any of the values or, if there are none, lies within the bounds. Values and bounds are
 * as facts_parse() returned them.
 */
struct fact_test {
	const char *name;
	struct strv values;
	const char *min, *max;
	bool is_negated; /* the test stands under "not"; an unknown result stays unknown */
};

/* Returns why the test is invalid on any host, or NULL. */
const char *facts_refuse(const struct fact_test *test);
/* Returns why the test probably does not mean what its author thinks, or NULL. */
const char *facts_doubt(const struct fact_test *test);
enum truth facts_test(struct host *host, const struct fact_test *test);
