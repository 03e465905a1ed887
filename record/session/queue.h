/*
 * Hands unwound samples from the thread that empties the rings to the one that names and writes
 * them. While a program runs, the first never waits for the second.
 */
#pragma once

#include <pthread.h>

#include "record/unwind/batch.h"

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch *first, *last;
	size_t bytes;
	bool closed;
	bool is_awaited; /* queue_take() is waiting */
};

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

/* For the taker: the waiting batch after that one, or with NULL the first. NULL if there is none.
 */
const struct batch *queue_peek(struct queue *queue, const struct batch *previous);
