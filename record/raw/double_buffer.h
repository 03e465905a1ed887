/* Passes bytes to another thread by trading buffers with it, so that the giver never waits. */
#pragma once

#include <pthread.h>

#include "lib/base/buf.h"

struct handover {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buf bytes;
	bool is_full, is_closed;
};

void handover_init(struct handover *self);
void handover_deinit(struct handover *self);

/* Trades *bytes for an empty buffer, unless the taker is still busy with the last one. */
bool handover_offer(struct handover *self, struct buf *bytes);

void handover_close(struct handover *self);

/* Waits for bytes, which are the taker's until it calls handover_release(). Empty once closed. */
struct str handover_take(struct handover *self);
void handover_release(struct handover *self);
