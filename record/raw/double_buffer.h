/* Passes bytes to another thread by trading buffers with it, so that the giver never waits. */
#pragma once

#include <pthread.h>

#include "lib/base/buf.h"

struct double_buffer {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buf bytes;
	bool is_full, is_closed;
};

void double_buffer_init(struct double_buffer *self);
void double_buffer_deinit(struct double_buffer *self);

/* Trades *bytes for an empty buffer, unless the taker is still busy with the last one. */
bool double_buffer_offer(struct double_buffer *self, struct buf *bytes);

void double_buffer_close(struct double_buffer *self);

/* Waits for bytes, which are the taker's until it calls double_buffer_release(). Empty once closed.
 */
struct str double_buffer_take(struct double_buffer *self);
void double_buffer_release(struct double_buffer *self);
