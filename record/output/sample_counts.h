/* The account of what was written, and of what is missing from it. */
#pragma once

#include "record/session/session.h"

/* The samples that a module is to blame for. */
struct module_counts {
	const struct module *module; /* NULL if no stack starts, is cut or is guessed there */
	uint64_t unnamed;
	uint64_t frame_pointer; /* always a number of samples */
	uint64_t ends[STACK_END_COUNT];
};

struct type_counts {
	const struct event_type *type;
	uint64_t samples;
};

/* Numbers of samples; or their weights, where one may stand for a long wait or many blocks. */
struct shares {
	uint64_t all, truncated, unnamed;
};

/* Starts zeroed. */
struct sample_counts {
	bool has_waits; /* set it first; the modules' figures then go as the shares do */
	struct shares shares;
	uint64_t off_cpu_weight;
	uint64_t samples, weight;
	uint64_t gap_samples, gap_ns[TIME_GAP_COUNT]; /* of those, what only stands for a marker */
	VEC(struct type_counts) types;                /* in the order of their first samples */
	uint64_t truncated, estimated;
	uint64_t unnamed; /* samples whose leaf has no name */
	uint64_t frame_pointer;
	uint64_t waits_without_stack;      /* a share that no module is to blame for */
	VEC(struct module_counts) modules; /* by module */
};

/* Less CPU time than this many periods is too little to tell what the samples missed. */
#define PERIODS_TO_JUDGE 20

/* CPU time that has no stack: for want of samples, and of the right to sample the kernel. */
uint64_t sample_counts_unsampled_ns(const struct sample_counts *counts,
				    const struct outcome *outcome, const struct origin *origin);
uint64_t sample_counts_system_ns(const struct sample_counts *counts, const struct outcome *outcome,
				 const struct origin *origin);

void sample_counts_deinit(struct sample_counts *counts);

uint64_t sample_counts_samples_of(const struct sample_counts *counts,
				  const struct event_type *type);

/* Counts one sample, whatever it repeats. */
void sample_counts_add(struct sample_counts *counts, const struct queued_sample *sample,
		       const struct site *const *frames, bool leaf_is_named);
