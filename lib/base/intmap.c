#include "lib/base/intmap.h"

#include <string.h>

void intmap_deinit(struct intmap *map)
{
	free(map->slots);
	*map = (struct intmap){ 0 };
}

void intmap_clear(struct intmap *map)
{
	if (map->count)
		memset(map->slots, 0, map->slot_count * sizeof(*map->slots));
	map->count = 0;
}

static size_t capacity_of(size_t slot_count)
{
	return slot_count / 8 * 5;
}

void intmap_reserve(struct intmap *map, size_t count)
{
	struct intmap old = *map;

	while (capacity_of(map->slot_count) < count)
		map->slot_count = map->slot_count ? map->slot_count * 2 : 16;
	if (map->slot_count == old.slot_count)
		return;
	map->slots = xcalloc_table(map->slot_count, sizeof(*map->slots));
	for (size_t i = 0; i < old.slot_count; i++) {
		if (old.slots[i].value_plus_one)
			*intmap_slot(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void intmap_put(struct intmap *map, uint64_t key, uint32_t value)
{
	if (map->count >= capacity_of(map->slot_count))
		intmap_reserve(map, map->count + 1);

	struct intmap_slot *slot = intmap_slot(map, key);

	map->count += !slot->value_plus_one;
	*slot = (struct intmap_slot){ key, value + 1 };
}

void intmap_remove(struct intmap *map, uint64_t key)
{
	if (intmap_get(map, key) == INTMAP_NONE)
		return;

	size_t mask = map->slot_count - 1;
	size_t gap = intmap_slot(map, key) - map->slots;

	/* Pull back each later entry of the run that the gap would cut off from its home. */
	for (size_t at = (gap + 1) & mask; map->slots[at].value_plus_one; at = (at + 1) & mask) {
		if (((at - intmap_home(map, map->slots[at].key)) & mask) >= ((at - gap) & mask)) {
			map->slots[gap] = map->slots[at];
			gap = at;
		}
	}
	map->slots[gap].value_plus_one = 0;
	map->count--;
}
