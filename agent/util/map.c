#include "util/map.h"

#include "util/str.h"

struct map_slot {
	const char *key;
	void *value;
};

static struct map_slot *find(const struct map *map, const char *key)
{
	for (uint64_t hash = str_hash(key);; hash++) {
		struct map_slot *slot = &map->slots[hash & (map->capacity - 1)];

		if (!slot->key || streq(slot->key, key))
			return slot;
	}
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 8;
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

	if (map->used * 4 >= map->capacity * 3)
		grow(map);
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
