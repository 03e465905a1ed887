/* The addresses whose release is of interest. Only the functions that ask need no lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define BLOCKS_FILTER_SIZE ((size_t)1 << 20)

/* Bits, which fit below any block's alignment. */
enum block_role {
	BLOCK_SAMPLED = 1,
	BLOCK_LINK_MAP = 2, /* the dynamic loader frees it when it unloads a library */
};

/* A bit for each place that some of the addresses fall in. It is small, to stay in the cache. */
extern _Atomic uint32_t blocks_filter[BLOCKS_FILTER_SIZE / 32];
extern _Atomic size_t blocks_filter_mask;

/* Neighbours share a cache line, and blocks with a large alignment are still spread out. */
static inline size_t blocks_filter_place(const void *block)
{
	uintptr_t addr = (uintptr_t)block;

	return ((addr >> 4) + (addr >> 24) * 257) & blocks_filter_mask;
}

static inline bool blocks_may_have(const void *block)
{
	size_t place = blocks_filter_place(block);

	return blocks_filter[place / 32] >> place % 32 & 1;
}

/* Empties the set. If takes_all, blocks_may_have() is true from now on. */
void blocks_reset(bool takes_all);

/* Makes blocks_may_have() false for good. */
void blocks_disable(void);

/* False only if the block is certainly not in the set. */
bool blocks_probably_have(const void *block);

/* False if there is no memory for it. */
bool blocks_add(const void *block, enum block_role role);

/* Returns the roles that it had. */
unsigned blocks_remove(const void *block);

size_t blocks_count(void);

#pragma GCC visibility pop
