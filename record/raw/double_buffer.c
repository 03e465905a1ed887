#include "record/raw/double_buffer.h"

void handover_init(struct handover *self)
{
	*self = (struct handover){ .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER };
}

void handover_deinit(struct handover *self)
{
	buf_deinit(&self->bytes);
}

bool handover_offer(struct handover *self, struct buf *bytes)
{
	pthread_mutex_lock(&self->lock);

	bool is_taken = !self->is_full && bytes->len;
	if (is_taken) {
		struct buf spare = self->bytes;

		self->bytes = *bytes;
		self->is_full = true;
		*bytes = spare;
		bytes->len = 0;
		pthread_cond_signal(&self->changed);
	}
	pthread_mutex_unlock(&self->lock);
	return is_taken;
}

void handover_close(struct handover *self)
{
	pthread_mutex_lock(&self->lock);
	self->is_closed = true;
	pthread_cond_signal(&self->changed);
	pthread_mutex_unlock(&self->lock);
}

struct str handover_take(struct handover *self)
{
	pthread_mutex_lock(&self->lock);
	while (!self->is_full && !self->is_closed)
		pthread_cond_wait(&self->changed, &self->lock);

	struct str bytes = self->is_full ? buf_str(&self->bytes) : STR("");
	pthread_mutex_unlock(&self->lock);
	return bytes;
}

void handover_release(struct handover *self)
{
	pthread_mutex_lock(&self->lock);
	self->is_full = false;
	pthread_mutex_unlock(&self->lock);
}
