/* What `when` and `require` can ask about a host. */
#pragma once

#include "host/host.h"

const char *const *facts_names(void);

/* A value for that fact in its one spelling, or NULL and the cause. */
const char *facts_parse(const char *name, const char *text, const char **ret_cause);

/* Takes "KEY=VALUE" from --fact. */
int facts_supply(struct host *host, const char *assignment, struct error *error);

/* NULL if it cannot be told. Not for "device", which has no single value. */
const char *facts_get(struct host *host, const char *name);

/* The fact "memory", or 0. */
uint64_t facts_memory_bytes(struct host *host);
/* The size that hugepages= counts if no argument gives one: 2M with pages of 4K, and 512M with those of 64K. */
uint64_t facts_usual_huge_page(struct host *host);

/* Any of the values or, if there are none, within the bounds; all as facts_parse() returned them. */
struct fact_test {
	const char *name;
	struct strv values;
	const char *min, *max;
	bool is_negated; /* it stands under "not". What cannot be told stays so */
};

/* Why no host could be tested so, or NULL. */
const char *facts_refuse(const struct fact_test *test);
/* Why it probably does not mean what its author thinks, or NULL. */
const char *facts_doubt(const struct fact_test *test);
enum truth facts_test(struct host *host, const struct fact_test *test);
