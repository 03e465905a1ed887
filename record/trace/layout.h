/*
 * Keeps up with a traced process's mappings. Nothing announces them, and /proc/PID/maps is too slow
 * to read for every sample, so it is read when there is a sign of change.
 */
#pragma once

#include "record/trace/channel.h"

struct area {
	uint64_t start, end;
	uint64_t file_offset, inode;
	bool is_code;
	bool is_first_stack; /* the one that exec set up */
};

/* Starts zeroed. */
struct layout {
	/* Set it at any page fault: new code cannot run without one. */
	bool may_have_changed;
	bool is_go; /* the program is; known once the areas have been read */

	/* Private. */
	VEC(struct area) areas; /* the executable and the writable ones, sorted */
	uint64_t library_kib;
	uint64_t next_read_ns, next_search_ns;
};

void layout_deinit(struct layout *layout);

/* These send the code that is new to the channel. They look through the given thread. */
struct layout_reader {
	uint32_t pid, tid;
	struct channel *channel;
};

/* Reads again if there may have been a change, in a small share of the time. */
void layout_refresh(struct layout *layout, struct layout_reader reader);

/* Reads again at once if the size of the mapped code is not what it was. */
void layout_check_size(struct layout *layout, struct layout_reader reader, uint64_t library_kib);

/* Reads again if the address is in no known area of that kind. */
void layout_expect(struct layout *layout, struct layout_reader reader, uint64_t addr, bool is_code);

/* These give NULL, or an area that lasts until the next read. */
const struct area *layout_find(const struct layout *layout, uint64_t addr);
const struct area *layout_first_stack(const struct layout *layout);
