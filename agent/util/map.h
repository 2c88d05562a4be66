/* A hash table from strings to pointers, in the pool. Start from { 0 }. Keys are borrowed. */
#pragma once

#include "util/mem.h"

struct map {
	struct map_slot *slots;
	size_t used;
	size_t capacity;
};

/* NULL if the key is not there. */
void *map_get(const struct map *map, const char *key);
void map_set(struct map *map, const char *key, void *value);
/* Makes room for `count` keys in all, so that a large map is not copied as it grows. */
void map_reserve(struct map *map, size_t count);
/* For a map used as a set: false if the key was there already. */
bool map_add(struct map *map, const char *key);

/* Evaluates to a pointer to the key's value. If the key is missing, the expression is evaluated and stored first. */
#define MAP_ENSURE(map, key, expression)                                     \
	({                                                                   \
		const char *ensured_key = key;                               \
		__typeof__(expression) *ensured = map_get(map, ensured_key); \
		if (!ensured) {                                              \
			ensured = mem_alloc(sizeof(*ensured));               \
			*ensured = expression;                               \
			map_set(map, ensured_key, ensured);                  \
		}                                                            \
		ensured;                                                     \
	})
