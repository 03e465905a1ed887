/* The names of the events that the kernel defines for every CPU, as perf and OProfile spell them.
 */
#pragma once

#include <linux/perf_event.h>

#include "lib/base/buf.h"

struct generic_event {
	uint32_t type; /* PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE or PERF_TYPE_SOFTWARE */
	uint64_t config;
};

#define CACHE_MISS_BIT ((uint64_t)PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

bool event_name_find(struct str name, struct generic_event *ret);

/* Adds perf's usual name for the event. False if it has none. */
bool event_name_format(struct generic_event event, struct buf *name);

/* Steps through all that have a name. The position starts at 0. False at the end. */
bool event_name_next(size_t *position, struct generic_event *ret);

struct oprofile_event {
	const char *name;
	enum perf_hw_id closest;
	/* Besides 0, the unit masks that leave its meaning as it is. */
	uint64_t usual_mask;
	const char *usual_mask_name;
};

/* In either case. NULL if it is none of the common ones. */
const struct oprofile_event *event_name_find_oprofile(struct str name);
