/* Which generated function lay at an address at a given time. */
#pragma once

#include "lib/base/intmap.h"
#include "lib/base/strtab.h"

/* Later than any sample: asks for what was at an address last. */
#define JIT_TIME_LAST UINT64_MAX

struct jit_function {
	uint64_t start, size;
	uint64_t since_ns;
	uint32_t name; /* in the table's names */
	/* Where a jitdump has its code, and its records of lines and of unwinding; 0 for none. */
	uint64_t code_offset, lines_offset, unwinding_offset;
};

typedef VEC(uint32_t) jit_bucket;

/* Starts zeroed. */
struct jit_table {
	VEC(struct jit_function) functions;
	struct strtab names;

	/* Private. */
	VEC(jit_bucket) buckets;
	struct intmap bucket_of;
	uint32_t used_levels; /* a bit for each */
};

void jit_table_deinit(struct jit_table *table);

/* It covers what was there before. Times never go back, and an empty function is left out. */
void jit_table_add(struct jit_table *table, struct jit_function function);

/*
 * The newest function at addr that was there by then or, as names can be written after their code
 * has run, the first to come later. NULL if none. The result lasts until the table changes.
 */
const struct jit_function *jit_table_find(const struct jit_table *table, uint64_t addr,
					  uint64_t time_ns);

/* Whether a function of another name, dated the same, was at addr too. */
bool jit_table_is_ambiguous(const struct jit_table *table, const struct jit_function *found,
			    uint64_t addr);

static inline uint32_t jit_table_index(const struct jit_table *table,
				       const struct jit_function *function)
{
	return (uint32_t)(function - table->functions.items);
}
