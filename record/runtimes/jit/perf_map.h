/* Reads /tmp/perf-PID.map, with its lines of "START SIZE NAME", while it is being written. */
#pragma once

#include "lib/base/buf.h"
#include "record/runtimes/jit/table.h"

struct perf_map {
	int fd; /* -1 until it is found */
	struct jit_table table;
	uint64_t change_ns; /* of the file, when it was last read */
	uint64_t bad_lines;

	/* Private. */
	uint64_t offset;
	struct buf tail; /* what ends at the offset, to tell if the file is still the same */
	struct buf line; /* not yet complete */
	bool line_is_too_long;
	void *utf16; /* the codec's state, if an editor has saved the file so */
};

void perf_map_deinit(struct perf_map *map);

/* Takes over fd, and goes on from the start of that file. What was read before stays. */
void perf_map_use(struct perf_map *map, int fd);

/*
 * Reads about as many new bytes as the limit, and dates their functions. A file that was written
 * anew is read again from its start. Returns whether it reached the end.
 */
bool perf_map_read(struct perf_map *map, uint64_t since_ns, uint64_t limit);

/* Once nothing more will be written: takes in a last line that has no newline. */
void perf_map_finish(struct perf_map *map, uint64_t since_ns);
