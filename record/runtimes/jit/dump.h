/* Reads a jitdump, with its dated records of code, while it is being written. */
#pragma once

#include "lib/base/buf.h"
#include "record/runtimes/jit/table.h"

/* How the dump's times relate to those of the samples. */
enum dump_clock {
	DUMP_CLOCK_SAME,
	DUMP_CLOCK_SHIFTED, /* its first record came just after the file was mapped */
	DUMP_CLOCK_UNRELATED,
};

/* Starts zeroed, but for the first three. */
struct dump {
	int fd; /* -1 until it is found */
	enum dump_clock clock;
	uint64_t mapped_ns;

	struct jit_table table;
	uint64_t last_ns; /* of the latest record, by the samples' clock */
	bool is_closed;   /* by its last record, or by damage */
	bool is_foreign;  /* it is no jitdump */
	uint64_t damage_offset;

	/* Private. */
	uint64_t offset;
	bool swap, is_from_v8, has_shift;
	uint64_t header_ns, shift_ns;
	uint64_t lines_offset, lines_addr, unwinding_offset; /* for the code that comes next */
	struct buf window;
	uint64_t window_offset;
};

void dump_deinit(struct dump *dump);

/*
 * Reads about as many new bytes as the limit. Where the clocks are unrelated, their functions get
 * the date that is given. Returns whether it reached the end.
 */
bool dump_read(struct dump *dump, uint64_t since_ns, uint64_t limit);

/* What the following give lasts until the next call. They find nothing in over 4 MiB. */

/* The function's instructions; empty if they are not there. */
struct str dump_code(struct dump *dump, const struct jit_function *function);

/* Its .eh_frame, for a place just after the code, at a multiple of 8 bytes; empty if none. */
struct str dump_eh_frame(struct dump *dump, const struct jit_function *function);

/* The line of the instruction at an offset in the function, and its file. 0 if unknown. */
unsigned dump_line(struct dump *dump, const struct jit_function *function, uint64_t offset,
		   struct str *file);
