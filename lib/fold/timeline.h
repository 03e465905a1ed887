/* For --time-order: holds the samples until each thread's can be put together. */
#pragma once

#include "lib/fold/sample.h"
#include "lib/profile/profile.h"

/* Starts zeroed. */
struct timeline {
	struct strtab threads;
	VEC(struct moment) moments;
};

void timeline_deinit(struct timeline *timeline);

/* The sample's thread, numbered in order of appearance. */
uint32_t timeline_thread(struct timeline *timeline, const struct sample *sample);

void timeline_add(struct timeline *timeline, uint32_t thread, uint64_t time_ns, uint32_t node,
		  uint64_t weight);

/* Adds the stacks to a profile that is in time order. Equal times keep the input's order. */
int timeline_finish(struct timeline *timeline, struct profile *profile, struct error *err);
