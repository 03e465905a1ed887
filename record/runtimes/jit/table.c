/*
 * Each level cuts the address space into buckets 16 times as wide as those of the level below. A
 * function is listed, in order of time, in the one or two buckets that it touches on the lowest
 * level that fits it. So adding takes constant time, and nothing is ever sorted.
 */
#include "record/runtimes/jit/table.h"

#include "lib/base/search.h"

#define LOWEST_SHIFT 7
#define LEVEL_BITS 4
#define LEVEL_COUNT 15

void jit_table_deinit(struct jit_table *table)
{
	vec_foreach (bucket, &table->buckets)
		vec_deinit(bucket);
	vec_deinit(&table->buckets);
	vec_deinit(&table->functions);
	intmap_deinit(&table->bucket_of);
	strtab_deinit(&table->names);
}

static unsigned shift_of(unsigned level)
{
	return LOWEST_SHIFT + LEVEL_BITS * level;
}

static uint64_t bucket_key(unsigned level, uint64_t addr)
{
	return addr >> shift_of(level) << LEVEL_BITS | level;
}

static void list_last_function(struct jit_table *table, uint64_t key)
{
	uint32_t index = intmap_get(&table->bucket_of, key);

	if (index == INTMAP_NONE) {
		index = (uint32_t)table->buckets.count;
		intmap_put(&table->bucket_of, key, index);
		vec_extend(&table->buckets, (size_t)index + 1);
	}
	vec_push(&table->buckets.items[index], (uint32_t)table->functions.count - 1);
}

void jit_table_add(struct jit_table *table, struct jit_function function)
{
	uint64_t last = function.start + function.size - 1;
	unsigned level = 0;

	if (!function.size || last < function.start)
		return;
	if (table->functions.count && function.since_ns < vec_last(&table->functions).since_ns)
		function.since_ns = vec_last(&table->functions).since_ns;
	while (level + 1 < LEVEL_COUNT && (function.size - 1) >> shift_of(level))
		level++;
	table->used_levels |= 1U << level;
	vec_push(&table->functions, function);
	list_last_function(table, bucket_key(level, function.start));
	if (bucket_key(level, last) != bucket_key(level, function.start))
		list_last_function(table, bucket_key(level, last));
}

static const jit_bucket *bucket_at(const struct jit_table *table, unsigned level, uint64_t addr)
{
	uint32_t index = table->used_levels >> level & 1
				 ? intmap_get(&table->bucket_of, bucket_key(level, addr))
				 : INTMAP_NONE;

	return index == INTMAP_NONE ? NULL : &table->buckets.items[index];
}

static const struct jit_function *function_in(const struct jit_table *table,
					      const jit_bucket *bucket, size_t place)
{
	return &table->functions.items[bucket->items[place]];
}

static bool covers(const struct jit_function *function, uint64_t addr)
{
	return addr - function->start < function->size;
}

/* How many of the bucket's functions were there by then. */
static size_t count_until(const struct jit_table *table, const jit_bucket *bucket, uint64_t time_ns)
{
	return partition_point(i, bucket->count,
			       function_in(table, bucket, i)->since_ns <= time_ns);
}

/* The last function at addr that was there by then and was added before limit, which may be NULL.
 */
static const struct jit_function *find_newest(const struct jit_table *table, uint64_t addr,
					      uint64_t time_ns, const struct jit_function *limit)
{
	const struct jit_function *best = NULL;

	for (unsigned level = 0; table->used_levels >> level; level++) {
		const jit_bucket *bucket = bucket_at(table, level, addr);

		for (size_t i = bucket ? count_until(table, bucket, time_ns) : 0; i--;) {
			const struct jit_function *function = function_in(table, bucket, i);

			if (best && function < best)
				break;
			if (covers(function, addr) && (!limit || function < limit))
				best = function;
		}
	}
	return best;
}

static uint64_t first_time_covered(const struct jit_table *table, uint64_t addr)
{
	uint64_t first_ns = JIT_TIME_LAST;

	for (unsigned level = 0; table->used_levels >> level; level++) {
		const jit_bucket *bucket = bucket_at(table, level, addr);

		for (size_t i = 0; bucket && i < bucket->count; i++) {
			const struct jit_function *function = function_in(table, bucket, i);

			if (function->since_ns >= first_ns)
				break;
			if (covers(function, addr))
				first_ns = function->since_ns;
		}
	}
	return first_ns;
}

const struct jit_function *jit_table_find(const struct jit_table *table, uint64_t addr,
					  uint64_t time_ns)
{
	const struct jit_function *found = find_newest(table, addr, time_ns, NULL);

	return found ? found : find_newest(table, addr, first_time_covered(table, addr), NULL);
}

bool jit_table_is_ambiguous(const struct jit_table *table, const struct jit_function *found,
			    uint64_t addr)
{
	const struct jit_function *other = find_newest(table, addr, found->since_ns, found);

	/* A function that lies within an earlier one only tells more of it. */
	return other && other->since_ns == found->since_ns && other->name != found->name &&
	       !(found->size < other->size / 16 && covers(other, found->start));
}
