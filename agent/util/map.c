#include "util/map.h"

#include "util/str.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct map_slot {
	const char *key;
	void *value;
};

/* Most keys are long paths, so this takes eight bytes at a time. A hash that is stored comes from str_hash(). */
static uint64_t hash_of(const char *key)
{
	size_t left = strlen(key);
	uint64_t hash = left, word;

	for (; left >= sizeof(word); key += sizeof(word), left -= sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = (hash ^ word) * GOLDEN_RATIO;
		hash ^= hash >> 32;
	}
	for (word = 0; *key; key++)
		word = word << 8 | (unsigned char)*key;
	return __builtin_bswap64((hash ^ word) * GOLDEN_RATIO); /* A product's high bits are the best mixed. */
}

static struct map_slot *find(const struct map *map, const char *key)
{
	for (uint64_t hash = hash_of(key);; hash++) {
		struct map_slot *slot = &map->slots[hash & (map->capacity - 1)];

		if (!slot->key || streq(slot->key, key))
			return slot;
	}
}

void map_reserve(struct map *map, size_t count)
{
	struct map old = *map;

	while (count * 4 > map->capacity * 3)
		map->capacity = map->capacity ? map->capacity * 2 : 8;
	if (map->capacity == old.capacity)
		return;
	map->slots = NEW_ARRAY(struct map_slot, map->capacity);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].key)
			*find(map, old.slots[i].key) = old.slots[i];
}

void *map_get(const struct map *map, const char *key)
{
	return map->capacity ? find(map, key)->value : NULL;
}

void map_set(struct map *map, const char *key, void *value)
{
	struct map_slot *slot;

	map_reserve(map, map->used + 1);
	slot = find(map, key);
	map->used += !slot->key;
	*slot = (struct map_slot){ key, value };
}

bool map_add(struct map *map, const char *key)
{
	if (map_get(map, key))
		return false;
	map_set(map, key, (void *)key);
	return true;
}
