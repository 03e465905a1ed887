/* One process's heap, by stack, as estimated from its sampled blocks. Stacks are numbers from 0. */
#pragma once

#include "lib/base/intmap.h"
#include "record/samplers/heap/sizes.h"

#define RESIZES_KEPT 256

enum heap_measure {
	MEASURE_PEAK,
	MEASURE_UNFREED,
	MEASURE_ALLOCATED,
	MEASURE_ALLOCATIONS,
	MEASURE_COUNT,
};

struct estimate {
	uint64_t total;
	double variance;
};

struct live_block {
	uint64_t addr, size;
	uint64_t weight; /* the bytes that it stands for */
	uint32_t stack;
	uint32_t halves; /* a bit for each half of the samples that it is in */
};

/*
 * The greatest of many noisy estimates is too great. So the samples are split in two at random, and
 * each half chooses the moment at which the other is measured for the peak.
 */
struct half {
	struct estimate whole; /* of the heap, from this half alone */
	struct estimate part;  /* what this half adds to the estimate from all samples */
	/* The moment that the other half has chosen. */
	struct estimate part_at_peak;
	uint64_t peak_number, peak_ns;
	double peak_rank;
};

/* Starts zeroed. Times count from the start of the recording. */
struct heap_account {
	struct estimate estimates[MEASURE_COUNT];
	struct heap_sizes sizes;
	uint64_t now_ns; /* the caller sets it before each change, and never back */

	/* Private. */
	VEC(struct stack_account) stacks;
	VEC(uint32_t) active; /* the stacks that have allocated since they were last taken */
	VEC(struct live_block) blocks;
	struct intmap block_at;
	struct live_block resized[RESIZES_KEPT];
	size_t resize_count;
	struct half halves[2];
	unsigned short random_state[3];
};

void account_deinit(struct heap_account *account);

/* The block was sampled at that mean interval. */
void account_allocate(struct heap_account *account, uint32_t stack, uint64_t addr, uint64_t size,
		      uint32_t interval);

/* These ignore a block that is not known. The last undoes the second. */
void account_free(struct heap_account *account, uint64_t addr);
void account_resize(struct heap_account *account, uint64_t addr);
void account_resize_failed(struct heap_account *account, uint64_t addr);

/* For an exec. */
void account_free_all(struct heap_account *account);

struct heap_total {
	enum heap_measure measure;
	uint32_t stack;
	uint64_t weight, time_ns;
};

typedef void total_handler(void *context, struct heap_total total);

/* Hands over what each stack has allocated since the last call. */
void account_take_allocated(struct heap_account *account, total_handler *handle, void *context);

/* At the end: hands over each stack's bytes at the peak, and those in use now. */
void account_take_in_use(struct heap_account *account, total_handler *handle, void *context);
