#include "record/samplers/heap/sizes.h"

/* The first step is about 0.13 ms. */
#define STEP_BITS 17

static struct heap_size higher(struct heap_size one, struct heap_size other)
{
	return other.rank > one.rank ? other : one;
}

static void double_step(struct heap_sizes *sizes)
{
	for (size_t i = 0; i < sizes->count; i++)
		sizes->steps[i / 2] =
			i % 2 ? higher(sizes->steps[i / 2], sizes->steps[i]) : sizes->steps[i];
	sizes->count = (sizes->count + 1) / 2;
	sizes->doublings++;
}

void heap_sizes_note(struct heap_sizes *sizes, uint64_t time_ns, struct heap_size size)
{
	while (time_ns >> (STEP_BITS + sizes->doublings) >= SIZES_MAX)
		double_step(sizes);

	size_t step = (size_t)(time_ns >> (STEP_BITS + sizes->doublings));
	while (sizes->count <= step)
		sizes->steps[sizes->count++] = sizes->last;
	sizes->steps[step] = higher(sizes->steps[step], size);
	sizes->last = size;
}

void heap_sizes_add(struct heap_sizes *sum, struct heap_sizes *other)
{
	while (sum->doublings != other->doublings)
		double_step(sum->doublings < other->doublings ? sum : other);
	while (sum->count < other->count)
		sum->steps[sum->count++] = (struct heap_size){ 0 };
	for (size_t i = 0; i < other->count; i++) {
		sum->steps[i].bytes += other->steps[i].bytes;
		sum->steps[i].rank = (double)sum->steps[i].bytes;
	}
}

uint64_t heap_sizes_step_ns(const struct heap_sizes *sizes)
{
	return (uint64_t)1 << (STEP_BITS + sizes->doublings);
}

void heap_sizes_format(const struct heap_sizes *sizes, struct buf *text)
{
	for (size_t i = 0; i < sizes->count; i++) {
		if (i)
			buf_add_char(text, ',');
		buf_add_u64(text, sizes->steps[i].bytes);
	}
}
