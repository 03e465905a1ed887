/* For --timeline and --time-order: puts each sample on its thread's track of a timeline. */
#pragma once

#include "lib/base/strtab.h"
#include "lib/fold/sample.h"
#include "lib/profile/timeline.h"

/* Starts zeroed. */
struct timing {
	struct strtab keys; /* that tell threads apart, in order of appearance */
	VEC(struct timed_thread) threads;
	uint32_t last_thread;
	/* Samples whose stacks are in a queue, and so have no leaf yet. */
	VEC(struct queued_time) queued;
};

void timing_deinit(struct timing *timing);

/* Numbers the sample's thread. A thread that changes its name keeps the latest. */
uint32_t timing_find_thread(struct timing *timing, const struct sample *sample);

void timing_add(struct timing *timing, uint32_t thread, const struct timed_sample *sample,
		struct timeline *timeline);

/* For a sink on another thread. The sample's node is the index of its stack in the queue. */
void timing_queue(struct timing *timing, uint32_t thread, const struct timed_sample *sample);

struct stack_queue;

/* Moves the queued samples to another timing's tracks, once their stacks have leaves. */
void timing_move(struct timing *from, const struct stack_queue *queue, struct timing *to,
		 struct timeline *timeline);

/* Whether there are samples, all at time 0, as prec -i writes for data that has no times. */
bool timing_is_all_zero(const struct timing *timing);

/* After the last sample: names the tracks. */
void timing_finish(const struct timing *timing, struct timeline *timeline);
