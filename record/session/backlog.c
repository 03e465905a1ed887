#include "record/session/backlog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/base/host.h"
#include "lib/io/fd.h"

#define COMPRESSION_LEVEL 1

/* What follows it is the two arrays, compressed. Their pointers last as long as the session. */
struct stored_header {
	size_t sample_count, frame_count, packed_size;
};

static void list_push(struct batch_list *list, struct batch *batch)
{
	batch->next = NULL;
	*(list->first ? &list->last->next : &list->first) = batch;
	list->last = batch;
}

static struct batch *list_pop(struct batch_list *list)
{
	struct batch *batch = list->first;

	if (batch) {
		list->first = batch->next;
		batch->next = NULL;
	}
	return batch;
}

void backlog_deinit(struct backlog *backlog)
{
	while (backlog->front.first)
		batch_destroy(list_pop(&backlog->front));
	while (backlog->back.first)
		batch_destroy(list_pop(&backlog->back));
	if (backlog->has_file)
		close(backlog->fd);
	buf_deinit(&backlog->plain);
	buf_deinit(&backlog->packed);
}

static bool open_file(struct backlog *backlog)
{
	backlog->fd = host_temporary_file(O_APPEND);
	backlog->has_file = backlog->fd >= 0;
	return backlog->has_file;
}

static struct str sample_bytes(const struct batch *batch)
{
	return (struct str){ (const char *)batch->samples.items,
			     batch->samples.count * sizeof(*batch->samples.items) };
}

static struct str frame_bytes(const struct batch *batch)
{
	return (struct str){ (const char *)batch->frames.items,
			     batch->frames.count * sizeof(const struct site *) };
}

static bool store(struct backlog *backlog, const struct batch *batch)
{
	struct stored_header header = { batch->samples.count, batch->frames.count, 0 };
	struct buf *plain = &backlog->plain;

	if (!backlog->has_file && !open_file(backlog))
		return false;
	plain->len = 0;
	buf_add(plain, sample_bytes(batch));
	buf_add(plain, frame_bytes(batch));

	size_t bound = ZSTD_compressBound(plain->len);
	char *room = buf_reserve(&backlog->packed, sizeof(header) + bound);
	header.packed_size = ZSTD_compress(room + sizeof(header), bound, plain->data, plain->len,
					   COMPRESSION_LEVEL);
	if (ZSTD_isError(header.packed_size))
		out_of_memory();
	memcpy(room, &header, sizeof(header));
	if (fd_write_all(backlog->fd, (struct str){ room, sizeof(header) + header.packed_size }) <
	    0)
		return false;
	backlog->write_offset += sizeof(header) + header.packed_size;
	backlog->stored_samples += header.sample_count;
	return true;
}

static bool read_next(struct backlog *backlog, void *data, size_t size)
{
	ssize_t len = pread(backlog->fd, data, size, (off_t)backlog->read_offset);

	backlog->read_offset += size;
	return len == (ssize_t)size;
}

/* NULL if the disk fails. */
static struct batch *load(struct backlog *backlog)
{
	struct stored_header header;

	if (!read_next(backlog, &header, sizeof(header)) ||
	    !read_next(backlog, buf_reserve(&backlog->packed, header.packed_size),
		       header.packed_size))
		return NULL;

	struct batch *batch = xcalloc(1, sizeof(*batch));
	vec_extend(&batch->samples, header.sample_count);
	vec_extend(&batch->frames, header.frame_count);

	size_t samples_size = sample_bytes(batch).len, frames_size = frame_bytes(batch).len;
	backlog->plain.len = 0;

	char *plain = buf_reserve(&backlog->plain, samples_size + frames_size);
	if (ZSTD_decompress(plain, samples_size + frames_size, backlog->packed.data,
			    header.packed_size) != samples_size + frames_size) {
		batch_destroy(batch);
		return NULL;
	}
	if (samples_size)
		memcpy(batch->samples.items, plain, samples_size);
	if (frames_size)
		memcpy(batch->frames.items, plain + samples_size, frames_size);
	backlog->stored_samples -= header.sample_count;
	return batch;
}

static void push_front_list(struct backlog *backlog, struct batch *batch)
{
	backlog->front_bytes += batch_bytes(batch);
	list_push(&backlog->front, batch);
}

void backlog_push(struct backlog *backlog, struct batch *batch)
{
	if (!backlog->failure && !backlog->write_offset &&
	    backlog->front_bytes <= backlog->memory_limit) {
		push_front_list(backlog, batch);
	} else if (!backlog->failure && store(backlog, batch)) {
		batch_destroy(batch);
	} else {
		backlog->failure = backlog->failure ? backlog->failure : errno;
		list_push(&backlog->back, batch);
	}
}

static void bring_back_one(struct backlog *backlog)
{
	struct batch *batch = load(backlog);

	if (batch)
		push_front_list(backlog, batch);
	if (batch && backlog->read_offset < backlog->write_offset)
		return;
	backlog->lost += backlog->stored_samples;
	backlog->read_offset = backlog->write_offset = backlog->stored_samples = 0;
	if (ftruncate(backlog->fd, 0) < 0 && !backlog->failure)
		backlog->failure = errno;
}

struct batch *backlog_peek(struct backlog *backlog)
{
	if (!backlog->front.first && backlog->write_offset)
		bring_back_one(backlog);
	if (!backlog->front.first && backlog->back.first)
		push_front_list(backlog, list_pop(&backlog->back));
	return backlog->front.first;
}

struct batch *backlog_pop(struct backlog *backlog)
{
	if (backlog_peek(backlog))
		backlog->front_bytes -= batch_bytes(backlog->front.first);
	return list_pop(&backlog->front);
}
