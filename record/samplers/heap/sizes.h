/* A heap's size over time, in fixed memory: the steps get longer as the run does. */
#pragma once

#include "lib/base/buf.h"

#define SIZES_MAX 512

/* Starts zeroed. Times count from the start of the recording. */
struct heap_sizes {
	unsigned doublings; /* of the step */
	size_t count;
	struct heap_size {
		uint64_t bytes;
		double rank; /* the size of the highest rank stands for its step */
	} steps[SIZES_MAX];
	struct heap_size last;
};

/* The size from that time on. Times must not go back. */
void heap_sizes_note(struct heap_sizes *sizes, uint64_t time_ns, struct heap_size size);

/* Adds another process's heap to a sum, and may lengthen the steps of either. */
void heap_sizes_add(struct heap_sizes *sum, struct heap_sizes *other);

uint64_t heap_sizes_step_ns(const struct heap_sizes *sizes);

/* "0,1024,512" */
void heap_sizes_format(const struct heap_sizes *sizes, struct buf *text);
