/* The account of what was written, and of what is missing from it. */
#pragma once

#include "record/session.h"

/* The samples that a module is to blame for. */
struct module_tally {
	const struct module *module; /* NULL if no stack starts or is cut there */
	uint64_t unnamed;
	uint64_t ends[STACK_END_COUNT];
};

/* Starts zeroed. */
struct tally {
	uint64_t samples, weight;
	/* The type of the first sample. If there are others, the weights are of different things.
	 */
	const struct event_type *type;
	bool has_other_types;
	uint64_t truncated, estimated;
	uint64_t unnamed; /* samples whose leaf has no name */
	uint64_t frame_pointer;
	VEC(struct module_tally) modules; /* by module */
};

/* Less CPU time than this many periods is too little to tell what the samples missed. */
#define PERIODS_TO_JUDGE 20

/* CPU time in which samples were due but none came; 0 unless it is a large share. */
uint64_t tally_unsampled_ns(const struct tally *tally, const struct outcome *outcome,
			    const struct origin *origin);

void tally_deinit(struct tally *tally);

/* Counts one sample, whatever it repeats. */
void tally_add(struct tally *tally, const struct queued_sample *sample,
	       const struct site *const *frames, bool leaf_is_named);
