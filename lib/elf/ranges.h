/* A sorted table of address ranges, which may overlap. Add them all, sort, then search. */
#pragma once

#include <stdint.h>

#include "lib/base/vec.h"

struct range {
	uint64_t start, end;
	uint64_t reach; /* the greatest end of this range and those before it */
	uint32_t item;  /* the owner's index for what the range describes */
};

typedef VEC(struct range) range_table;

static inline void ranges_add(range_table *table, uint64_t start, uint64_t end, uint32_t item)
{
	vec_push(table, (struct range){ .start = start, .end = end, .item = item });
}

/* Sorts by start, keeping equal ones in order. Call it again after changing an end. */
void ranges_sort(range_table *table);

/* The last range in the table that holds addr, or NULL. */
const struct range *ranges_find(const range_table *table, uint64_t addr);
