/* Finds the odd ones among many hosts. Hosts are compared with those of the same product. */
#pragma once

#include "util/json.h"
#include "util/map.h"

/* The hosts that hold one value. */
struct camp {
	const char *value; /* NULL if they have none */
	struct strv hosts;
};

/* Targets of one setting on which the hosts of a product are split in the same way. */
struct split {
	const char *product, *setting;
	struct strv targets;
	bool has_majority;
	const char *usual;
	size_t n_usual;
	VEC(struct camp) camps; /* one if there is a majority, and otherwise all */
};

VEC_NAMED(splits, struct split *);

struct fleet {
	VEC(struct product *) products;
	struct map by_product;
	struct strv hosts;
	json_t *kept; /* each different value, once; its owner drops it */
};

/* Keeps only what is new in the unpacked inventory, so that a host like the others takes next to no memory. */
void fleet_add(struct fleet *fleet, const char *host, const char *product, json_t *inventory);
/* Call it once, after the last host. */
struct splits fleet_splits(const struct fleet *fleet);
/* The hosts that are the only ones of their product. */
struct strv fleet_loners(const struct fleet *fleet);
