#include "lib/elf/ranges.h"

#include "lib/base/radix_sort.h"
#include "lib/base/search.h"

void ranges_sort(range_table *table)
{
	uint64_t reach = 0;

	radix_sort(table, start);
	vec_foreach (range, table) {
		reach = range->end > reach ? range->end : reach;
		range->reach = reach;
	}
}

const struct range *ranges_find(const range_table *table, uint64_t addr)
{
	size_t low = partition_point(i, table->count, table->items[i].start <= addr);

	for (; low > 0 && table->items[low - 1].reach > addr; low--) {
		if (table->items[low - 1].end > addr)
			return &table->items[low - 1];
	}
	return NULL;
}
