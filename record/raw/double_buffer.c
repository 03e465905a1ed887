#include "record/raw/double_buffer.h"

void double_buffer_init(struct double_buffer *self)
{
	*self = (struct double_buffer){ .lock = PTHREAD_MUTEX_INITIALIZER,
					.changed = PTHREAD_COND_INITIALIZER };
}

void double_buffer_deinit(struct double_buffer *self)
{
	buf_deinit(&self->bytes);
}

bool double_buffer_offer(struct double_buffer *self, struct buf *bytes)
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

void double_buffer_close(struct double_buffer *self)
{
	pthread_mutex_lock(&self->lock);
	self->is_closed = true;
	pthread_cond_signal(&self->changed);
	pthread_mutex_unlock(&self->lock);
}

struct str double_buffer_take(struct double_buffer *self)
{
	pthread_mutex_lock(&self->lock);
	while (!self->is_full && !self->is_closed)
		pthread_cond_wait(&self->changed, &self->lock);

	struct str bytes = self->is_full ? buf_str(&self->bytes) : STR("");
	pthread_mutex_unlock(&self->lock);
	return bytes;
}

void double_buffer_release(struct double_buffer *self)
{
	pthread_mutex_lock(&self->lock);
	self->is_full = false;
	pthread_mutex_unlock(&self->lock);
}
