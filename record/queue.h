/*
 * Hands unwound samples from the thread that empties the rings to the one that names and writes
 * them. The first never waits for the second.
 */
#pragma once

#include <pthread.h>

#include "record/tasks.h"
#include "record/unwind.h"

struct queued_sample {
	uint64_t time_ns, period;
	uint32_t pid, tid, cpu;
	uint32_t frame_count;
	struct unwind_result unwound;
	char comm[COMM_SIZE];
};

struct batch {
	VEC(struct queued_sample) samples;
	site_list frames; /* of each sample in turn, leaf first */
	struct batch *next;
};

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *first, *last;
	size_t bytes;
	bool closed;
};

void batch_destroy(struct batch *batch);

void queue_init(struct queue *queue);
void queue_deinit(struct queue *queue);

/* Takes over the batch. False, and the batch is dropped, if too much is waiting already. */
bool queue_put(struct queue *queue, struct batch *batch);

/* After this, queue_take() gives what is left and then NULL. */
void queue_close(struct queue *queue);

/* Waits for a batch, which the caller destroys. */
struct batch *queue_take(struct queue *queue);
