/* What the metadata says of a heap profile: each event's total, and its error from sampling. */
#pragma once

#include "lib/profile/meta.h"
#include "lib/profile/units.h"

#define META_PEAK_RESIDENT "peak_resident"
#define META_HEAP_INTERVAL "heap_interval"
/* The bytes in use over time, as numbers joined by commas; and the ns that each stands for. */
#define META_HEAP_SIZES "heap_sizes"
#define META_HEAP_SIZE_STEP "heap_size_step"

struct heap_estimate {
	double total;
	double error; /* one standard deviation; 0 if every block was recorded */
};

/* Whether an event is one of EVENT_HEAP_PEAK and the like. */
bool heap_is_event(struct str event);

/* False if the metadata has no total for the event. The total is that before any filter. */
bool heap_get_estimate(const struct meta *meta, struct str event, struct heap_estimate *ret);
void heap_set_estimate(struct meta *meta, struct str event, struct heap_estimate estimate);

/* The estimate for the event that the stacks' weights are of. False if that is not a heap's. */
bool heap_own_estimate(const struct meta *meta, struct heap_estimate *ret);

static inline bool heap_is_profile(const struct meta *meta)
{
	return heap_own_estimate(meta, &(struct heap_estimate){ 0 });
}

/*
 * The weight of equal samples that would be as noisy; always above 0. It is a mean over the stacks,
 * since a large block is always recorded, and the interval varies during a run.
 */
double heap_period(struct heap_estimate estimate);

/* Whether the peak is too far below the resident size for code and stacks to explain the gap. */
bool heap_misses_memory(double peak, double peak_resident, uint64_t process_count);

/* Adds "96.6 MiB ± 2.32 MiB", with two standard deviations; or an exact total alone. */
void heap_add_estimate(struct buf *text, const struct units *units, struct heap_estimate estimate);
