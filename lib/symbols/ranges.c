#include "lib/symbols/ranges.h"

#include <stdbool.h>

#define DIGIT_BITS 10
#define DIGIT_VALUES (1 << DIGIT_BITS)

static size_t digit_of(uint64_t value, int shift)
{
	return value >> shift & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const struct range *from, struct range *to, size_t count, int shift)
{
	size_t next[DIGIT_VALUES + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[digit_of(from[i].start, shift) + 1]++;
	for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[digit_of(from[i].start, shift)]++] = from[i];
}

/* Addresses in one file seldom differ in more than 30 bits, so this takes three passes. */
static void radix_sort(range_table *table, uint64_t differing_bits)
{
	struct range *spare = xcalloc(table->count, sizeof(*spare));

	for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct range *unsorted = table->items;

		if (!digit_of(differing_bits, shift))
			continue;
		sort_by_digit(unsorted, spare, table->count, shift);
		table->items = spare;
		table->capacity = table->count;
		spare = unsorted;
	}
	free(spare);
}

void ranges_sort(range_table *table)
{
	uint64_t differing_bits = 0, reach = 0;
	bool sorted = true;

	for (size_t i = 1; i < table->count; i++) {
		differing_bits |= table->items[i].start ^ table->items[0].start;
		sorted &= table->items[i - 1].start <= table->items[i].start;
	}
	if (!sorted)
		radix_sort(table, differing_bits);
	vec_foreach (range, table) {
		reach = range->end > reach ? range->end : reach;
		range->reach = reach;
	}
}

const struct range *ranges_find(const range_table *table, uint64_t addr)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low > 0 && table->items[low - 1].reach > addr; low--) {
		if (table->items[low - 1].end > addr)
			return &table->items[low - 1];
	}
	return NULL;
}
