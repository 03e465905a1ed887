/* Reads CPython's records. They may hold anything, and other threads go on changing some. */
#pragma once

#include "lib/base/buf.h"
#include "record/inspectors/python/offsets.h"
#include "record/os/remote_memory.h"

/* Starts zeroed. */
struct python_reader {
	struct remote_memory memory;
	bool with_lines;
	struct buf text; /* private */
};

/* Starts zeroed, but for the first two. */
struct python_runtime {
	struct python_offsets offsets;
	uint64_t addr; /* of _PyRuntime */

	/* Private: each thread's state, as the last search found it. */
	struct intmap index_of;
	VEC(uint64_t) states;
	VEC(uint64_t) own_states; /* those with frames, of the thread that it was for */
};

/* threads.c */

void python_reader_deinit(struct python_reader *reader);
void python_runtime_deinit(struct python_runtime *runtime);

/*
 * Fills an empty buffer as model/calls.h describes. own_tid is the id that the thread has in its
 * own namespace, and wait_addr the futex that it is blocked on, or 0.
 */
void python_read_thread(struct python_reader *reader, struct python_runtime *runtime,
			uint32_t own_tid, uint64_t wait_addr, struct buf *calls);

/* frames.c. These take the address of a PyThreadState. */

bool python_has_frames(struct remote_memory *memory, const struct python_offsets *offsets,
		       uint64_t state);

/* Adds the calls that can be read. Returns whether that was all of them. */
bool python_read_frames(struct python_reader *reader, const struct python_offsets *offsets,
			uint64_t state, struct buf *calls);

/* lines.c: the line that a frame is running; 0 if unknown. */
uint32_t python_read_line(struct remote_memory *memory, const struct python_offsets *offsets,
			  uint64_t frame, uint64_t code);
