#include "record/samplers/heap/account.h"

#include <math.h>

/*
 * The greatest of many noisy estimates is too great. So moments are ranked by their estimate less
 * this many standard deviations, and the peak is the estimate at the highest.
 */
#define RANK_DEVIATIONS 3

struct stack_account {
	uint64_t in_use;
	/* If the number is not that of the latest peak, in_use has not changed since that. */
	uint64_t at_peak, peak_number;
	uint64_t allocated, first_ns;
	double allocations; /* its fraction is carried over */
	bool is_active;
};

void account_deinit(struct heap_account *account)
{
	vec_deinit(&account->stacks);
	vec_deinit(&account->active);
	vec_deinit(&account->blocks);
	intmap_deinit(&account->block_at);
}

static double variance_of(const struct live_block *block)
{
	return (double)block->weight * (double)(block->weight - block->size);
}

static double rank_of(struct estimate estimate)
{
	return (double)estimate.total -
	       (estimate.variance > 0 ? RANK_DEVIATIONS * sqrt(estimate.variance) : 0);
}

static void mark_peak(struct heap_account *account)
{
	account->estimates[MEASURE_PEAK] = account->estimates[MEASURE_UNFREED];
	account->peak_number++;
	account->peak_ns = account->now_ns;
}

static void change_in_use(struct heap_account *account, const struct live_block *block, int sign)
{
	struct stack_account *stack = &account->stacks.items[block->stack];
	struct estimate *in_use = &account->estimates[MEASURE_UNFREED];

	if (stack->peak_number != account->peak_number) {
		stack->peak_number = account->peak_number;
		stack->at_peak = stack->in_use;
	}
	stack->in_use += (uint64_t)sign * block->weight;
	in_use->total += (uint64_t)sign * block->weight;
	in_use->variance += sign * variance_of(block);
	if (in_use->variance < 0 || !in_use->total)
		in_use->variance = 0;

	double rank = rank_of(*in_use);
	heap_sizes_note(&account->sizes, account->now_ns,
			(struct heap_size){ in_use->total, rank });
	if (sign > 0 && rank > account->peak_rank) {
		account->peak_rank = rank;
		mark_peak(account);
	}
}

static bool remove_block(struct heap_account *account, uint64_t addr, struct live_block *ret)
{
	uint32_t index = intmap_get(&account->block_at, addr);

	if (index == INTMAP_NONE)
		return false;
	*ret = account->blocks.items[index];
	account->blocks.items[index] = vec_last(&account->blocks);
	intmap_put(&account->block_at, account->blocks.items[index].addr, index);
	intmap_remove(&account->block_at, addr);
	account->blocks.count--;
	change_in_use(account, ret, -1);
	return true;
}

void account_free(struct heap_account *account, uint64_t addr)
{
	remove_block(account, addr, &(struct live_block){ 0 });
}

static void add_block(struct heap_account *account, const struct live_block *block)
{
	/* One that is there already was freed through an allocator's own interface. */
	account_free(account, block->addr);
	intmap_put(&account->block_at, block->addr, (uint32_t)account->blocks.count);
	vec_push(&account->blocks, *block);
	change_in_use(account, block, 1);
}

void account_allocate(struct heap_account *account, uint32_t stack, uint64_t addr, uint64_t size,
		      uint32_t interval)
{
	/* It stands for the inverse of its chance. The library counts each block as a byte longer.
	 */
	double count = interval <= 1 ? 1 : -1 / expm1(-((double)size + 1) / interval);
	struct live_block block = { addr, size, size + (uint64_t)((double)size * (count - 1) + 0.5),
				    stack };

	vec_extend(&account->stacks, (size_t)stack + 1);

	struct stack_account *own = &account->stacks.items[stack];
	if (!own->is_active) {
		own->is_active = true;
		own->first_ns = account->now_ns;
		vec_push(&account->active, stack);
	}
	own->allocated += block.weight;
	own->allocations += count;
	account->estimates[MEASURE_ALLOCATED].variance += variance_of(&block);
	account->estimates[MEASURE_ALLOCATIONS].variance += count * (count - 1);
	add_block(account, &block);
}

void account_resize(struct heap_account *account, uint64_t addr)
{
	account->resize_count += remove_block(
		account, addr, &account->resized[account->resize_count % RESIZES_KEPT]);
}

void account_resize_failed(struct heap_account *account, uint64_t addr)
{
	for (size_t age = 1; age <= RESIZES_KEPT && age <= account->resize_count; age++) {
		const struct live_block *block =
			&account->resized[(account->resize_count - age) % RESIZES_KEPT];

		if (block->addr == addr) {
			add_block(account, block);
			return;
		}
	}
}

void account_free_all(struct heap_account *account)
{
	while (account->blocks.count)
		account_free(account, vec_last(&account->blocks).addr);
}

static void hand_over(total_handler *handle, void *context, struct heap_total total)
{
	if (total.weight)
		handle(context, total);
}

void account_take_allocated(struct heap_account *account, total_handler *handle, void *context)
{
	vec_foreach (index, &account->active) {
		struct stack_account *stack = &account->stacks.items[*index];
		uint64_t count = (uint64_t)(stack->allocations + 0.5);

		hand_over(handle, context,
			  (struct heap_total){ MEASURE_ALLOCATED, *index, stack->allocated,
					       stack->first_ns });
		hand_over(
			handle, context,
			(struct heap_total){ MEASURE_ALLOCATIONS, *index, count, stack->first_ns });
		account->estimates[MEASURE_ALLOCATED].total += stack->allocated;
		account->estimates[MEASURE_ALLOCATIONS].total += count;
		stack->allocated = 0;
		stack->allocations -= (double)count;
		stack->is_active = false;
	}
	account->active.count = 0;
}

void account_take_in_use(struct heap_account *account, total_handler *handle, void *context)
{
	struct estimate in_use = account->estimates[MEASURE_UNFREED];

	/* The end was not chosen for its estimate, so it wins unless it has too few samples. */
	if (in_use.total > account->estimates[MEASURE_PEAK].total &&
	    rank_of(in_use) >= account->peak_rank / 2)
		mark_peak(account);
	heap_sizes_note(&account->sizes, account->now_ns, account->sizes.last);
	for (uint32_t i = 0; i < account->stacks.count; i++) {
		const struct stack_account *stack = &account->stacks.items[i];
		bool has_changed = stack->peak_number == account->peak_number;

		hand_over(handle, context,
			  (struct heap_total){ MEASURE_PEAK, i,
					       has_changed ? stack->at_peak : stack->in_use,
					       account->peak_ns });
		hand_over(
			handle, context,
			(struct heap_total){ MEASURE_UNFREED, i, stack->in_use, account->now_ns });
	}
}
