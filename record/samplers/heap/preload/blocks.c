#include "record/samplers/heap/preload/blocks.h"

#include <stdatomic.h>
#include <sys/mman.h>

#define ROLES ((uintptr_t)3)
#define FIRST_SLOT_COUNT 4096

/* Open addressing. A table that was outgrown stays mapped and reads as zeros, so it is empty. */
struct table {
	size_t mask;
	_Atomic uintptr_t slots[]; /* an address and its roles */
};

_Atomic uint32_t blocks_filter[BLOCKS_FILTER_SIZE / 32] __attribute__((aligned(65536)));
static uint8_t filter_counts[BLOCKS_FILTER_SIZE] __attribute__((aligned(65536)));
_Atomic size_t blocks_filter_mask;

static struct table *_Atomic table;
static size_t count;
static _Atomic unsigned version; /* odd while entries move */

static size_t home_of(uintptr_t addr)
{
	return (size_t)((addr & ~ROLES) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The slot that holds the address, or the free one where it belongs. */
static _Atomic uintptr_t *slot_of(struct table *in, uintptr_t addr)
{
	size_t mask = in->mask, at = home_of(addr) & mask;

	for (uintptr_t found; (found = in->slots[at]) && (found ^ addr) & ~ROLES;)
		at = (at + 1) & mask;
	return &in->slots[at];
}

static size_t size_of_table(size_t slot_count)
{
	return sizeof(struct table) + slot_count * sizeof(uintptr_t);
}

static bool grow(void)
{
	struct table *old = table;
	size_t old_count = old ? old->mask + 1 : 0;
	size_t slot_count = old ? 2 * old_count : FIRST_SLOT_COUNT;
	struct table *new = mmap(NULL, size_of_table(slot_count), PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (new == MAP_FAILED)
		return false;
	madvise(new, size_of_table(slot_count), MADV_WIPEONFORK);
	new->mask = slot_count - 1;
	for (size_t i = 0; i < old_count; i++) {
		if (old->slots[i])
			*slot_of(new, old->slots[i]) = old->slots[i];
	}
	table = new;
	version += 2;
	if (old)
		madvise(old, size_of_table(old_count), MADV_DONTNEED);
	return true;
}

/* A count that has reached its limit stays there. */
static void count_in_filter(const void *block, int change)
{
	size_t place = blocks_filter_place(block);
	uint8_t *own = &filter_counts[place];

	if (!blocks_filter_mask || *own == UINT8_MAX)
		return;
	*own = (uint8_t)(*own + change);

	uint32_t others = blocks_filter[place / 32] & ~(1U << place % 32);
	atomic_store_explicit(&blocks_filter[place / 32],
			      others | (uint32_t)(*own > 0) << place % 32, memory_order_release);
}

void blocks_reset(bool takes_all)
{
	table = NULL;
	count = 0;
	version = 0;
	madvise((void *)blocks_filter, sizeof(blocks_filter), MADV_DONTNEED);
	madvise(filter_counts, sizeof(filter_counts), MADV_DONTNEED);
	blocks_filter[0] = takes_all;
	blocks_filter_mask = takes_all ? 0 : BLOCKS_FILTER_SIZE - 1;
}

void blocks_disable(void)
{
	blocks_filter_mask = 0;
	blocks_filter[0] = 0;
}

bool blocks_probably_have(const void *block)
{
	unsigned before = version;
	struct table *in = table;
	uintptr_t found = in ? *slot_of(in, (uintptr_t)block) : 0;

	return found || before % 2 || version != before;
}

bool blocks_add(const void *block, enum block_role role)
{
	if ((!table || count > table->mask / 2) && !grow())
		return false;

	_Atomic uintptr_t *slot = slot_of(table, (uintptr_t)block);
	if (!*slot) {
		count++;
		count_in_filter(block, 1);
	}
	*slot |= (uintptr_t)block | role;
	return true;
}

unsigned blocks_remove(const void *block)
{
	struct table *in = table;
	_Atomic uintptr_t *slot = in ? slot_of(in, (uintptr_t)block) : NULL;
	unsigned roles = slot ? *slot & ROLES : 0;

	if (!roles)
		return 0;

	size_t gap = (size_t)(slot - in->slots), mask = in->mask;
	version++;
	for (size_t at = (gap + 1) & mask; in->slots[at]; at = (at + 1) & mask) {
		if (((at - home_of(in->slots[at])) & mask) >= ((at - gap) & mask)) {
			in->slots[gap] = in->slots[at];
			gap = at;
		}
	}
	in->slots[gap] = 0;
	version++;
	count--;
	count_in_filter(block, -1);
	return roles;
}

size_t blocks_count(void)
{
	return count;
}
