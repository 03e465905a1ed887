/*
 * Hands unwound samples from the thread that empties the rings to the one that names and writes
 * them. While a program runs, the first never waits for the second.
 */
#pragma once

#include <pthread.h>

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
	bool is_estimated;          /* built from arcs */
	struct jit_process *awaits; /* for names of generated code; NULL by the time it is queued */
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
	bool is_awaited; /* queue_take() is waiting */
};

void batch_destroy(struct batch *batch);
size_t batch_bytes(const struct batch *batch);

void queue_init(struct queue *queue);
void queue_deinit(struct queue *queue);

/*
 * Takes over the batch. False, and the batch is dropped, if the queue is closed, or if too much is
 * waiting already and the caller may not wait.
 */
bool queue_put(struct queue *queue, struct batch *batch, bool may_wait);

/* Whether so little is waiting that a caller which may wait would not have to. */
bool queue_has_room(struct queue *queue);

/* Whether all that was put has been taken, and the taker is back for more. */
bool queue_is_idle(struct queue *queue);

/* After this, queue_take() gives what is left and then NULL. */
void queue_close(struct queue *queue);

/* Waits for a batch, which the caller destroys. */
struct batch *queue_take(struct queue *queue);
