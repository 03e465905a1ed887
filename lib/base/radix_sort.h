/* Sorts an array by a number in each item, in linear time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "lib/base/vec.h"

#define RADIX_BITS 11
#define RADIX_MASK ((1 << RADIX_BITS) - 1)

/*
 * The field is a uint32_t or a uint64_t. Equal items keep their order, so sorting by the least
 * important field first sorts by several. The items move.
 */
#define radix_sort(vec, field)                                                                   \
	((vec)->items =                                                                          \
		 radix_sorted((char *)(vec)->items, (vec)->count, &(vec)->capacity,              \
			      (struct radix_layout){ sizeof(*(vec)->items),                      \
						     offsetof(__typeof__(*(vec)->items), field), \
						     sizeof((vec)->items->field) }))

/* The rest is for that macro, and is inlined so that the sizes are constants. */
struct radix_layout {
	size_t item_size, key_offset, key_size;
};

static inline uint64_t radix_key(const char *items, size_t index, struct radix_layout layout)
{
	const void *key = items + index * layout.item_size + layout.key_offset;

	return layout.key_size == sizeof(uint32_t) ? *(const uint32_t *)key
						   : *(const uint64_t *)key;
}

__attribute__((always_inline)) static inline void *
radix_sorted(char *items, size_t count, size_t *capacity, struct radix_layout layout)
{
	uint64_t differing_bits = 0;
	bool is_sorted = true;

	for (size_t i = 1; i < count; i++) {
		differing_bits |= radix_key(items, i, layout) ^ radix_key(items, 0, layout);
		is_sorted &= radix_key(items, i - 1, layout) <= radix_key(items, i, layout);
	}
	if (is_sorted)
		return items;

	char *spare = xreallocarray(NULL, count, layout.item_size);
	for (unsigned shift = 0; shift < 64; shift += RADIX_BITS) {
		if (!(differing_bits >> shift & RADIX_MASK))
			continue;

		size_t next[RADIX_MASK + 2] = { 0 };
		char *emptied = items;

		for (size_t i = 0; i < count; i++)
			next[(radix_key(items, i, layout) >> shift & RADIX_MASK) + 1]++;
		for (size_t digit = 0; digit < RADIX_MASK; digit++)
			next[digit + 1] += next[digit];
		for (size_t i = 0; i < count; i++) {
			size_t place = next[radix_key(items, i, layout) >> shift & RADIX_MASK]++;

			memcpy(spare + place * layout.item_size, items + i * layout.item_size,
			       layout.item_size);
		}
		items = spare;
		spare = emptied;
	}
	free(spare);
	*capacity = count;
	return items;
}
