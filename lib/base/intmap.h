/* A hash table from 64-bit keys to 32-bit values, which usually index an array. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "lib/base/mem.h"

#define INTMAP_NONE UINT32_MAX

struct intmap_slot {
	uint64_t key;
	uint32_t value_plus_one; /* 0 in a free slot */
} __attribute__((packed, aligned(4)));

/* Starts zeroed. */
struct intmap {
	struct intmap_slot *slots;
	size_t slot_count, count;
};

void intmap_deinit(struct intmap *map);

/* Adds or replaces. The value is anything but INTMAP_NONE. */
void intmap_put(struct intmap *map, uint64_t key, uint32_t value);

/* Makes room for that many keys in all. */
void intmap_reserve(struct intmap *map, size_t count);

/* Empties the map, and keeps its memory. */
void intmap_clear(struct intmap *map);

void intmap_remove(struct intmap *map, uint64_t key);

static inline size_t intmap_home(const struct intmap *map, uint64_t key)
{
	uint64_t mixed = (key ^ key >> 29) * 0x9e3779b97f4a7c15;

	return (size_t)(mixed >> 32) & (map->slot_count - 1);
}

/* The slot that holds key, or the free one where it belongs. */
static inline struct intmap_slot *intmap_slot(const struct intmap *map, uint64_t key)
{
	size_t at = intmap_home(map, key);

	while (map->slots[at].value_plus_one && map->slots[at].key != key)
		at = (at + 1) & (map->slot_count - 1);
	return &map->slots[at];
}

/* Has the processor fetch what a search for the key will read. */
static inline void intmap_fetch(const struct intmap *map, uint64_t key)
{
	if (map->slots)
		fetch_memory(&map->slots[intmap_home(map, key)]);
}

/* The value of key, or INTMAP_NONE. */
static inline uint32_t intmap_get(const struct intmap *map, uint64_t key)
{
	return map->slots ? intmap_slot(map, key)->value_plus_one - 1 : INTMAP_NONE;
}
