/* The process's end of the memory that it shares with prec. */
#pragma once

#include "record/samplers/heap/shared.h"

/* Starts zeroed. One thread at a time may write. */
struct ring_writer {
	struct heap_ring *ring;
	uint32_t head;
	uint32_t known_tail;
};

/* NULL until ring_find_prec() has succeeded. */
extern struct heap_header *heap_header;

/* Once for each program. */
bool ring_find_prec(void);

/* Once for each process. */
bool ring_claim(struct ring_writer *writer);

/* Waits for room, and returns the place for a record's payload; NULL if prec has gone. */
void *ring_reserve(struct ring_writer *writer, size_t payload_len);

/* Publishes a record, whose payload is no longer than was reserved. */
void ring_commit(struct ring_writer *writer, struct heap_record record);

/* Until prec has read up to that position. False if it has gone. It needs no lock. */
bool ring_wait(struct heap_ring *ring, uint32_t position);

/* These tell prec which programs ran without the library. They are safe after vfork(). */
void ring_announce_exec(const char *name);
void ring_withdraw_exec(void);
