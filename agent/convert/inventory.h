/* Whatever could make one host behave unlike its twin, in a form that can be compared. */
#pragma once

#include "host/host.h"

struct reading {
	const char *target, *value;
};

struct property {
	const char *name;
	VEC(struct reading) readings;
	bool optional;    /* a host that lacks it does not differ */
	bool approximate; /* it follows the size of memory, which twins do not quite share */
	bool unknown;
};

struct inventory {
	VEC(struct property *) properties;
	struct map by_name;
	struct strv unread;
};

struct inventory inventory_take(struct host *host);
