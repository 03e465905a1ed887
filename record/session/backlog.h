/* Batches that wait for names, first in, first out. Beyond a few megabytes they wait on disk. */
#pragma once

#include "lib/base/buf.h"
#include "record/unwind/batch.h"

struct batch_list {
	struct batch *first, *last;
};

/* Starts zeroed. */
struct backlog {
	size_t memory_limit; /* in bytes */
	/* Why the disk failed, as an errno. From then on memory grows, so the caller must not wait.
	 */
	int failure;
	uint64_t lost; /* samples that could not be read back */

	/* Private. In order: those in memory, those on disk, and those that the disk refused. */
	struct batch_list front, back;
	size_t front_bytes;
	uint64_t stored_samples;
	bool has_file;
	int fd;
	uint64_t read_offset, write_offset;
	struct buf plain, packed;
};

void backlog_deinit(struct backlog *backlog);

/* Takes over the batch. */
void backlog_push(struct backlog *backlog, struct batch *batch);

/* The oldest batch, or NULL. It stays the backlog's until backlog_pop(). */
struct batch *backlog_peek(struct backlog *backlog);
struct batch *backlog_pop(struct backlog *backlog);
