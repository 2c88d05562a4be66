/* A slot is one resource with every claim on it, so that two settings for one thing cannot fight. */
#pragma once

#include "profile/profile.h"
#include "resources/resource.h"

struct member {
	const struct claim *claim;
	struct slot *slot;
	struct finding now;
	struct finding before; /* when it was first seen not to hold */
	bool was_off;
};

struct members {
	struct member **at;
	size_t n;
	size_t capacity;
};

struct slot {
	struct resource resource;
	struct members members;
	struct finding original; /* the first reading */
	struct finding reading;  /* the latest */
	bool inspected;

	const char *obstacle; /* why it was not, or could not be, written */
	const char *note;     /* from the write that worked */
	unsigned attempts;
	bool immovable;
	bool waiting; /* a write could put it right, but the run stopped first, or took the write back */
};

struct slots {
	struct slot **at;
	size_t n;
	size_t capacity;
};

/* One phase's slots, and each entry's members in the order of its targets. */
struct layout {
	struct slots slots;
	struct members members;
};

/* Expands the phase's selected entries, and merges their claims. */
struct layout layout_build(struct host *host, const struct profile *profile, struct strv only, enum phase phase);
/* Fails if a slot's claims cannot hold together. */
int layout_check(const struct layout *layout, struct error *error);

/* Reads the resource once, and judges each claim. */
void slot_inspect(struct host *host, struct slot *slot);
/* The first enforced claim that does not hold, or NULL. */
const struct member *slot_offender(const struct slot *slot);
/* Whether it can be read here, but written only on the live host. */
bool slot_is_out_of_reach(const struct host *host, const struct slot *slot);
/* The states that would put it right, best first. Empty, perhaps with the obstacle set, if no write should be tried. */
struct strv slot_fixes(struct host *host, struct slot *slot);
