#include "lib/profile/heap.h"

#include <math.h>

/* So small that in an exact profile one block is a clear change. */
#define EXACT_PERIOD 1e-6
#define UNSEEN_FACTOR 3
#define UNSEEN_BYTES_LARGE (32 << 20)

static const struct heap_keys {
	const char *event, *total, *error;
} heap_keys[] = {
	{ EVENT_HEAP_PEAK, "heap_peak", "heap_peak_error" },
	{ EVENT_HEAP_UNFREED, "heap_unfreed", "heap_unfreed_error" },
	{ EVENT_HEAP_ALLOCATED, "heap_allocated", "heap_allocated_error" },
	{ EVENT_HEAP_ALLOCATIONS, "heap_allocations", "heap_allocations_error" },
};

static const struct heap_keys *keys_of(struct str event)
{
	for (size_t i = 0; i < ARRAY_LEN(heap_keys); i++) {
		if (str_equal(event, str_from(heap_keys[i].event)))
			return &heap_keys[i];
	}
	return NULL;
}

bool heap_is_event(struct str event)
{
	return keys_of(event) != NULL;
}

bool heap_get_estimate(const struct meta *meta, struct str event, struct heap_estimate *ret)
{
	const struct heap_keys *keys = keys_of(event);

	if (!keys || !meta_has(meta, keys->total))
		return false;
	*ret = (struct heap_estimate){ meta_double(meta, keys->total),
				       meta_double(meta, keys->error) };
	return true;
}

void heap_set_estimate(struct meta *meta, struct str event, struct heap_estimate estimate)
{
	const struct heap_keys *keys = keys_of(event);

	meta_set_number(meta, keys->total, weight_from_double(estimate.total));
	meta_set_number(meta, keys->error, weight_from_double(ceil(estimate.error)));
}

bool heap_own_estimate(const struct meta *meta, struct heap_estimate *ret)
{
	return !meta_text_is(meta, "unit", "samples") &&
	       heap_get_estimate(meta, str_from(meta_text(meta, "event") ?: ""), ret);
}

double heap_period(struct heap_estimate estimate)
{
	return fmax(EXACT_PERIOD, estimate.error * estimate.error / fmax(1, estimate.total));
}

bool heap_misses_memory(double peak, double peak_resident, uint64_t process_count)
{
	return peak_resident > UNSEEN_FACTOR * peak &&
	       peak_resident - peak > UNSEEN_BYTES_LARGE * (double)process_count;
}

void heap_add_estimate(struct buf *text, const struct units *units, struct heap_estimate estimate)
{
	units_add_weight(text, units, weight_from_double(round(estimate.total)));
	if (estimate.error <= 0)
		return;
	buf_add(text, STR(" \u00b1 "));
	units_add_weight(text, units, weight_from_double(ceil(2 * estimate.error)));
}
