/* Finds the hosts that differ from the rest of a fleet. A host is compared only with hosts of the same product name. */
#pragma once

#include "util/json.h"
#include "util/map.h"

/* A camp is the hosts that hold the same value. */
struct camp {
	const char *value; /* NULL if they have none */
	struct strv hosts;
};

/*
 * A split is a disagreement about one setting among the hosts of a product, with all the targets on which they are
 * divided in the same way.
 */
struct split {
	const char *product, *setting;
	struct strv targets;
	bool has_majority;
	const char *usual;
	size_t n_usual;
	VEC(struct camp) camps; /* one minority if there is a majority, and otherwise every camp */
};

VEC_NAMED(splits, struct split *);

struct fleet {
	VEC(struct product *) products;
	struct map by_product;
	struct strv hosts;
	json_t *kept; /* each different value, once; the fleet's owner releases this */
};

/*
 * Adds a host, given its unpacked inventory. Only values that are new are kept, so a host like the others takes next to
 * no memory.
 */
void fleet_add(struct fleet *fleet, const char *host, const char *product, json_t *inventory);
/* Returns the splits. Call this only once, after the last host has been added. */
struct splits fleet_splits(const struct fleet *fleet);
/* The hosts that are the only ones of their product. */
struct strv fleet_loners(const struct fleet *fleet);
