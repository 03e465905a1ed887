/*
 * Where every input format puts its samples: sink_begin(), then sink_end() once sink->frames holds
 * the sample's frames. The sink chooses samples, builds their stacks and adds them to a profile.
 */
#pragma once

#include "lib/fold/namer.h"
#include "lib/fold/queue.h"
#include "lib/fold/selection.h"
#include "lib/fold/timing.h"

#define SINK_UNITS_DIFFER \
	"cannot add profiles whose units differ, %s and %s; use them one at a time"
#define SINK_COLUMNS_DIFFER "cannot add a differential to a profile with one weight for each stack"

/* Counts of the samples that were kept. */
struct totals {
	uint64_t samples;
	struct weight weight;
	double squares; /* the sum of each sample's weight squared */
	/* All, and those with SAMPLE_SUM. Neither counts any that is in_meta. */
	uint64_t records, sums;
	uint64_t uncounted, unitless; /* sums that lack their number of samples, or their unit */
	const char *sum_unit;         /* NULL if no sum states one */
	uint64_t truncated, estimated, unnamed;
	uint64_t with_period, with_frames;
	unsigned fields;      /* that any sample has */
	uint32_t frame_flags; /* that any frame has */
	uint32_t comm_depths; /* bit n is set if some stack starts with n frames of
				 lib/profile/comm.h */
};

/* With the comm, all that a stack's root can depend on. */
struct thread_ids {
	unsigned fields;
	int32_t pid, tid, cpu;
};

/* What sink_begin() leaves for sink_end(). Its members are private. */
struct open_sample {
	uint32_t root; /* the node that its frames hang from */
	uint32_t cpu_root;
	uint32_t thread;
	struct timed_sample timed;
	struct sample_sum sum;
	bool is_timed;
};

/* What an input knows of the clock that its samples' times are on. */
struct sample_clock {
	bool is_wall;       /* with the offset, it counts from 1970 */
	uint64_t offset_ns; /* is added to each time, and may wrap around */
	bool has_origin;    /* else ranges count from the first sample */
	uint64_t origin_ns; /* without the offset */
};

struct sink {
	const struct fold_settings *settings;
	struct profile *profile;
	struct namer namer;
	struct selection selection;
	struct totals totals;
	/* Leaf first. The format empties it for each sample. */
	frame_list frames;
	/* Samples that the input reports lost, other than in its metadata. */
	uint64_t lost;
	/* From inputs that are whole profiles, with totals of their own. Passed on as it is. */
	struct meta given_meta;
	/* While such an input is read, how many of its own frames name a thread. */
	uint32_t given_comm_depth;
	bool lacks_comm_depth; /* some input did not say */
	/* How many of the first samples are known to be in time order, whatever that says. */
	uint64_t ordered_samples;

	/* Whether the input at hand has given a sample with a time. */
	bool has_input_started;
	/* The node of the last stack that sink_end() added. Not in a sink from sink_init_like(). */
	uint32_t last_leaf;

	/* Whether the first sample showed that there will be metadata to hold the frames' kinds. */
	bool notes_kinds;
	struct frame_kinds kinds; /* whole after sink_finish() */

	/* In a sink from sink_init_like(), the stacks that sink_end() has taken. */
	struct stack_queue queue;

	/* A format may keep a copy, and put it back later for sink_end(). */
	struct open_sample open;

	/* Private. */
	struct {
		struct buf comm;
		struct thread_ids ids;
		uint32_t root, cpu_root;
		bool is_known;
	} last_thread;
	bool keeps_spaces; /* in the names of threads */
	bool defers;       /* stacks stay in the queue until sink_hand_over() */
	struct sample_clock clock;
	struct timing timing;
	struct buf text;
};

/* The profile is fresh from profile_init(). It and the settings outlive the sink. */
void sink_init(struct sink *sink, const struct fold_settings *settings, struct profile *profile);

/*
 * A sink for another thread, which chooses the samples that model would, and keeps their stacks for
 * it. Not for time order or for sums.
 */
void sink_init_like(struct sink *sink, const struct sink *model, struct profile *profile);

void sink_deinit(struct sink *sink);

/* Before each file, or each profile in a file that has a clock of its own. */
void sink_start_input(struct sink *sink, struct sample_clock clock);

/* For the metadata that opens a recording, which may say when its clock stood where. */
void sink_read_clock(struct sink *sink, const struct meta *opening);

/* Returns 1 if the sample is now open, 0 if it is left out, or -1. Keeps no pointer into it. */
int sink_begin(struct sink *sink, const struct sample *sample, struct error *err);

int sink_end(struct sink *sink, struct error *err);

/* The node that the sample's frames would hang from. */
uint32_t sink_root(struct sink *sink, const struct sample *sample);

/* In place of sink_end(), for a sample with the root and frames of a stack in sink->queue. */
int sink_end_repeat(struct sink *sink, struct queued_stack *stack, struct error *err);

/* Moves the stacks of a sink from sink_init_like() to its model, which no one else may be using. */
int sink_hand_over(struct sink *other, struct sink *model, struct error *err);

/* The same, for the last time, and with its counts. */
int sink_absorb(struct sink *sink, struct sink *other, struct error *err);

/* After at least one sample: completes the profile's stacks, or says why none was kept. */
int sink_finish(struct sink *sink, struct error *err);
