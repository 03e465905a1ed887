#include "record/samplers/heap/account.h"

#include <math.h>

/* Moments are ranked by their estimate less this many standard deviations, so that few samples
 * lose. */
#define RANK_DEVIATIONS 3
#define BOTH_HALVES 3

struct stack_account {
	struct {
		uint64_t in_use;
		/* If the number is not that of the latest peak, in_use has not changed since that.
		 */
		uint64_t at_peak, peak_number;
	} halves[2];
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

static double variance_of(uint64_t weight, uint64_t size)
{
	return (double)weight * (double)(weight - size);
}

static double rank_of(struct estimate estimate)
{
	return (double)estimate.total -
	       (estimate.variance > 0 ? RANK_DEVIATIONS * sqrt(estimate.variance) : 0);
}

static void change_estimate(struct estimate *estimate, int sign, uint64_t weight, double variance)
{
	estimate->total += (uint64_t)sign * weight;
	estimate->variance += sign * variance;
	if (estimate->variance < 0 || !estimate->total)
		estimate->variance = 0;
}

static void mark_peak(struct heap_account *account, struct half *half)
{
	half->part_at_peak = half->part;
	half->peak_number++;
	half->peak_ns = account->now_ns;

	struct estimate one = account->halves[0].part_at_peak,
			other = account->halves[1].part_at_peak;
	account->estimates[MEASURE_PEAK] =
		(struct estimate){ one.total + other.total, one.variance + other.variance };
}

static void change_half(struct heap_account *account, const struct live_block *block,
			unsigned index, int sign)
{
	struct half *half = &account->halves[index];
	__auto_type stack = &account->stacks.items[block->stack].halves[index];
	bool is_shared = block->halves == BOTH_HALVES;
	uint64_t whole = is_shared ? block->weight : 2 * block->weight;
	uint64_t part = is_shared ? (block->weight + index) / 2 : block->weight;

	if (stack->peak_number != half->peak_number) {
		stack->peak_number = half->peak_number;
		stack->at_peak = stack->in_use;
	}
	stack->in_use += (uint64_t)sign * part;
	change_estimate(&half->whole, sign, whole, variance_of(whole, block->size));
	change_estimate(&half->part, sign, part,
			variance_of(block->weight, block->size) * (is_shared ? 0.5 : 1));
}

static void change_in_use(struct heap_account *account, const struct live_block *block, int sign)
{
	struct estimate *in_use = &account->estimates[MEASURE_UNFREED];

	change_estimate(in_use, sign, block->weight, variance_of(block->weight, block->size));
	heap_sizes_note(&account->sizes, account->now_ns,
			(struct heap_size){ in_use->total, rank_of(*in_use) });
	for (unsigned i = 0; i < 2; i++) {
		if (block->halves >> i & 1)
			change_half(account, block, i, sign);
	}
	/* A tie moves the peak on too, so that it takes in a growth that one half has not seen. */
	for (unsigned i = 0; sign > 0 && i < 2; i++) {
		struct half *half = &account->halves[i];
		double rank = rank_of(account->halves[!i].whole);

		if (rank > half->peak_rank ||
		    (rank == half->peak_rank && block->halves != BOTH_HALVES)) {
			half->peak_rank = rank;
			mark_peak(account, half);
		}
	}
}

/* As if two samplers, each with twice the interval, had run at once. */
static uint32_t choose_halves(struct heap_account *account, double count)
{
	if (count == 1)
		return BOTH_HALVES;

	double chance = 1 - sqrt(1 - 1 / count), alone = (1 - chance) / (2 - chance);
	double draw = erand48(account->random_state);
	return draw < alone ? 1 : draw < 2 * alone ? 2 : BOTH_HALVES;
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
				    stack, choose_halves(account, count) };

	vec_extend(&account->stacks, (size_t)stack + 1);

	struct stack_account *own = &account->stacks.items[stack];
	if (!own->is_active) {
		own->is_active = true;
		own->first_ns = account->now_ns;
		vec_push(&account->active, stack);
	}
	own->allocated += block.weight;
	own->allocations += count;
	account->estimates[MEASURE_ALLOCATED].variance += variance_of(block.weight, size);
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
	struct estimate peak = account->estimates[MEASURE_PEAK];

	/* The end wins if it is greater, unless it has too few samples. */
	if (in_use.total > peak.total && rank_of(in_use) >= rank_of(peak) / 2) {
		mark_peak(account, &account->halves[0]);
		mark_peak(account, &account->halves[1]);
	}
	heap_sizes_note(&account->sizes, account->now_ns, account->sizes.last);
	for (uint32_t i = 0; i < account->stacks.count; i++) {
		struct heap_total at_peak = { MEASURE_PEAK, i, 0, account->halves[0].peak_ns };
		struct heap_total now = { MEASURE_UNFREED, i, 0, account->now_ns };

		for (unsigned half = 0; half < 2; half++) {
			__auto_type stack = &account->stacks.items[i].halves[half];
			bool has_changed = stack->peak_number == account->halves[half].peak_number;

			at_peak.weight += has_changed ? stack->at_peak : stack->in_use;
			now.weight += stack->in_use;
		}
		hand_over(handle, context, at_peak);
		hand_over(handle, context, now);
	}
}
