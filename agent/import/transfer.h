/*
 * An option on its way from a TuneD profile into a draft. The functions that take one return why it is lost, or NULL.
 */
#pragma once

#include "import/tuned_reader.h"
#include "profile/merge.h"

#define ON_THE_HOST "TuneD works this out on the host; write the value itself"

struct transfer {
	struct merge *draft;
	struct origin origin;
	const char *key, *value;
	const char *where; /* from the rule, or the typed setting */
	struct tuned *tuned;
	const struct tuned_unit *unit;
};

/* Sets the key at that path to a value in YAML. */
const char *transfer_put(const struct transfer *transfer, const char *const *path, const char *value);
