/* How two hosts differ. */
#pragma once

#include "convert/inventory.h"

struct difference {
	const char *name;
	struct strv targets;
	const char *values[2]; /* NULL where a host has none */
};

struct differences {
	struct difference **at;
	size_t n;
	size_t capacity;
};

struct differences diff_inventories(const struct inventory *first, const struct inventory *second);
