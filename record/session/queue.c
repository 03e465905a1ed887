#include "record/session/queue.h"

/* Minutes of one busy CPU at the default rate. */
#define QUEUED_BYTES_MAX ((size_t)128 << 20)
/* For a caller that may wait: enough to go on unwinding while a debug file loads. */
#define QUEUED_BYTES_ENOUGH ((size_t)8 << 20)

void queue_init(struct queue *queue)
{
	*queue = (struct queue){ 0 };
	pthread_mutex_init(&queue->lock, NULL);
	pthread_cond_init(&queue->changed, NULL);
}

void queue_deinit(struct queue *queue)
{
	queue_close(queue);
	for (struct batch *batch; (batch = queue_take(queue));)
		batch_destroy(batch);
	pthread_mutex_destroy(&queue->lock);
	pthread_cond_destroy(&queue->changed);
}

bool queue_put(struct queue *queue, struct batch *batch, bool may_wait)
{
	pthread_mutex_lock(&queue->lock);
	while (may_wait && !queue->closed && queue->bytes >= QUEUED_BYTES_ENOUGH)
		pthread_cond_wait(&queue->changed, &queue->lock);

	bool fits = !queue->closed && queue->bytes < QUEUED_BYTES_MAX;
	if (fits) {
		*(queue->first ? &queue->last->next : &queue->first) = batch;
		queue->last = batch;
		queue->bytes += batch_bytes(batch);
	}
	pthread_mutex_unlock(&queue->lock);
	if (fits)
		pthread_cond_signal(&queue->changed);
	else
		batch_destroy(batch);
	return fits;
}

bool queue_has_room(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);

	bool has_room = queue->bytes < QUEUED_BYTES_ENOUGH || queue->closed;
	pthread_mutex_unlock(&queue->lock);
	return has_room;
}

bool queue_is_idle(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);

	bool is_idle = queue->is_awaited && !queue->first && !queue->closed;
	pthread_mutex_unlock(&queue->lock);
	return is_idle;
}

void queue_close(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	pthread_cond_signal(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

struct batch *queue_take(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->is_awaited = true;
	while (!queue->first && !queue->closed)
		pthread_cond_wait(&queue->changed, &queue->lock);
	queue->is_awaited = false;

	struct batch *batch = queue->first;
	if (batch) {
		queue->first = batch->next;
		queue->bytes -= batch_bytes(batch);
		pthread_cond_signal(&queue->changed);
	}
	pthread_mutex_unlock(&queue->lock);
	return batch;
}

const struct batch *queue_peek(struct queue *queue, const struct batch *previous)
{
	pthread_mutex_lock(&queue->lock);

	const struct batch *batch = previous ? previous->next : queue->first;
	pthread_mutex_unlock(&queue->lock);
	return batch;
}
