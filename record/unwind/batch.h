/* Unwound samples, which travel to the writer many at a time. */
#pragma once

#include "record/unwind/unwind.h"

/* What it points to lasts as long as the session. */
struct queued_sample {
	const struct event_type *type;
	const char *comm; /* NULL if unknown */
	uint64_t time_ns, period;
	uint64_t repeat; /* how many equal samples it stands for */
	uint32_t pid, tid;
	uint32_t cpu; /* or CPU_UNKNOWN */
	uint32_t frame_count;
	struct unwind_result unwound;
	enum time_gap gap;
	bool is_estimated; /* built from arcs */
	void *awaits; /* for a runtime that has yet to name it; NULL by the time it is queued */
};

struct batch {
	VEC(struct queued_sample) samples;
	site_list frames; /* of each sample in turn, leaf first */
	struct batch *next;
};

static inline void batch_destroy(struct batch *batch)
{
	if (!batch)
		return;
	vec_deinit(&batch->samples);
	vec_deinit(&batch->frames);
	free(batch);
}

static inline size_t batch_bytes(const struct batch *batch)
{
	return batch->samples.capacity * sizeof(*batch->samples.items) +
	       batch->frames.capacity * sizeof(*batch->frames.items);
}
