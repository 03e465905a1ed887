/* prec's end of the memory that it shares with the program. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/str.h"
#include "record/samplers/heap/shared.h"

struct heap_channel {
	struct heap_header *header;
	char *address; /* for HEAP_VARIABLE */
	int wake_fd;   /* readable when a process has asked to be read */

	/* Private. */
	int fd;
	pthread_t waker;
	bool has_waker;
};

/* Call heap_channel_close() even if it fails. */
int heap_channel_open(struct heap_channel *channel, uint32_t interval, struct error *err);
void heap_channel_close(struct heap_channel *channel);

struct ring_reader {
	struct heap_ring *ring; /* NULL if it is not open */
	uint32_t position, end;
};

int ring_reader_open(struct ring_reader *reader, struct heap_channel *channel, uint32_t index,
		     struct error *err);
/* With frees_ring, which is only for a program that has ended, another process may claim it. */
void ring_reader_close(struct ring_reader *reader, struct heap_channel *channel, uint32_t index,
		       bool frees_ring);

/* Takes in what has been written up to now. */
static inline void ring_reader_begin(struct ring_reader *reader)
{
	reader->end = reader->ring->head;
}

/* Returns 1, 0 at that end, or -1 if the ring is damaged. The payload lasts until the next call. */
int ring_reader_next(struct ring_reader *reader, struct heap_record *record, struct str *payload);
