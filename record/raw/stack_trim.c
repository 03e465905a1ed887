#include "record/raw/stack_trim.h"

#include <elf.h>
#include <unistd.h>

/* Every type of entry is below this, and the vector has fewer entries. */
#define AUXV_TYPE_LIMIT 64
/* The bytes of AT_RANDOM follow the vector, which a loader that is run by name moves down. */
#define AUXV_RANDOM_DISTANCE 4096
#define TCB_ALIGNMENT 64

/* A copy as aligned words. */
struct words {
	const char *bytes;
	uint64_t addr;
	size_t count, size;
};

static uint64_t word_at(struct words words, size_t index)
{
	uint64_t wide;
	uint32_t narrow;

	if (words.size == sizeof(narrow)) {
		memcpy(&narrow, words.bytes + index * sizeof(narrow), sizeof(narrow));
		return narrow;
	}
	memcpy(&wide, words.bytes + index * sizeof(wide), sizeof(wide));
	return wide;
}

static uint64_t addr_of(struct words words, size_t index)
{
	return words.addr + index * words.size;
}

/* A program's own copy of the auxiliary vector does not point just past itself. */
static bool is_in_kernels_auxv(struct words words, size_t entry)
{
	for (; entry + 1 < words.count && word_at(words, entry) - 1 < AUXV_TYPE_LIMIT; entry += 2) {
		if (word_at(words, entry) == AT_RANDOM)
			return word_at(words, entry + 1) - addr_of(words, entry) <
			       AUXV_RANDOM_DISTANCE;
	}
	return false;
}

/* Going down from the vector: the pointers of envp and argv, their nulls, and argc. */
static size_t find_argc(struct words words, size_t entry)
{
	while (entry >= 2 && word_at(words, entry - 2) - 1 < AUXV_TYPE_LIMIT)
		entry -= 2;
	while (entry && (!word_at(words, --entry) || word_at(words, entry) > addr_of(words, entry)))
		continue;
	return entry;
}

/*
 * glibc puts a thread's control block at the top of its stack. On x86-64 it has two pointers to
 * itself, and the stack protector's value, whose low byte is 0.
 */
static bool is_tcb(struct words words, size_t at)
{
	return word_at(words, at) == addr_of(words, at) && at + 5 < words.count &&
	       addr_of(words, at) % TCB_ALIGNMENT == 0 &&
	       word_at(words, at + 2) == addr_of(words, at) && word_at(words, at + 5) >> 48 &&
	       !(word_at(words, at + 5) & UINT8_MAX);
}

/* Returns how many words to keep, or 0 if the copy does not show. */
static size_t find_thread_top(struct words words)
{
	uint64_t page_size = (uint64_t)getpagesize();

	for (size_t at = 0; at + 1 < words.count; at++) {
		if (word_at(words, at) == AT_PAGESZ && word_at(words, at + 1) == page_size &&
		    is_in_kernels_auxv(words, at))
			return find_argc(words, at) + 1; /* perf cannot read a copy's last word */
		if (is_tcb(words, at))
			return at + 1;
	}
	return 0;
}

/* other_top is where the stack ends if it is not a thread's, or 0. */
static struct str trim(struct str copy, uint64_t addr, size_t word_size, uint64_t other_top)
{
	size_t lead = -addr % word_size;

	if (copy.len < lead)
		return copy;

	struct words words = { copy.ptr + lead, addr + lead, (copy.len - lead) / word_size,
			       word_size };
	size_t count = find_thread_top(words);

	if (!count && other_top)
		count = (other_top - words.addr) / word_size;
	return count && count <= words.count ? str_take(copy, lead + count * word_size) : copy;
}

/*
 * During exec, the old stack pointer may lie in the new stack, which has its strings and no vector
 * yet. The kernel ends that stack with the program's path and a null pointer.
 */
static bool ends_in_exec_path(struct str copy, uint64_t addr)
{
	static const char end[1 + sizeof(void *)];

	return (addr + copy.len) % (uint64_t)getpagesize() == 0 &&
	       str_cut_suffix(&copy, (struct str){ end, sizeof(end) }) && copy.len &&
	       copy.ptr[copy.len - 1];
}

void stack_trim(struct sample_event *sample, const struct arch *arch,
		const struct inspector *inspector)
{
	uint64_t sp = sample->regs.values[arch->sp_reg];
	uint64_t other_top = inspector && inspector->find_stack_top
				     ? inspector->find_stack_top(sample, arch)
				     : 0;

	sample->stack = trim(sample->stack, sp, arch->word_size, other_top);
	sample->other_stack =
		trim(sample->other_stack, sample->other_stack_addr, arch->word_size, 0);
	if (sample->in_kernel && ends_in_exec_path(sample->stack, sp))
		sample->stack.len = 0;
}
