/*
 * Keeps up with a traced process's mappings. Nothing announces them, and /proc/PID/maps is too slow
 * to read for every sample, so it is read when there is a sign of change. The files that a sample
 * points into are checked one by one, which takes no longer among many mappings than among few.
 */
#pragma once

#include "lib/base/vec.h"
#include "record/model/event.h"

struct area {
	uint64_t start, end;
	uint64_t file_offset, inode;
	uint64_t file_hash; /* of the path and inode; 0 unless it is a file's code */
	uint32_t checked;   /* the check that last compared that */
	uint32_t needed;    /* the last check whose sample pointed into it */
	bool is_code;
	bool is_first_stack; /* the one that exec set up */
};

/* Where a file's code was. prec goes on naming those addresses after it, until other code is sent.
 */
struct unloaded_code {
	uint64_t start, end;
	int reads_left; /* what has come in its place may be data, or may not be code yet */
};

#define LAYOUT_REGIONS 1024
#define UNLOADED_KEPT 64

/* Starts zeroed. */
struct layout {
	const struct inspector
		*inspector; /* its program's, or NULL; known once the areas are read */

	/* Private. */
	VEC(struct area) areas;             /* the executable and the writable ones, sorted */
	bool has_file_code[LAYOUT_REGIONS]; /* false if no MiB with that number, modulo these, had
					     */
	bool is_fresh;                      /* no page fault has been seen since the last read */
	struct unloaded_code unloaded[UNLOADED_KEPT];
	uint32_t unloaded_count, check_count;
	uint64_t library_kib;
	uint64_t resized_ns; /* when library_kib last changed */
	uint64_t fault_ns;   /* when one was last seen */
	uint64_t paid_ns; /* by when the reads so far will have taken a small share of the time */
	uint64_t next_search_ns, checked_ns;
};

void layout_deinit(struct layout *layout);

/* These report the code that is new. They look through the given thread. */
struct layout_reader {
	uint32_t pid, tid;
	event_handler *handle;
	void *context;
};

void layout_read(struct layout *layout, struct layout_reader reader);

/* Call it for any page fault in the process: new code cannot run without one. */
void layout_note_fault(struct layout *layout);

/* Reads again if there may have been a change, and there is time to spare. */
void layout_refresh(struct layout *layout, struct layout_reader reader);

/* Reads again if the size of the mapped code is not what it was, unless that has been costly. */
void layout_check_size(struct layout *layout, struct layout_reader reader, uint64_t library_kib);

/* Call it just before a stop. It does most of the work of that stop's layout_check_files(). */
void layout_check_ahead(struct layout *layout, struct layout_reader reader);

/* Whether the next is worth holding a thread for. */
bool layout_doubts_files(const struct layout *layout);

/* Reads again if the sample points into a file's code, and that is no longer there. */
void layout_check_files(struct layout *layout, struct layout_reader reader,
			const struct sample_event *sample);

/* False while the reads that samples have needed have taken too much of the time. */
bool layout_allows_sample(const struct layout *layout);

/* Reads again if the address is in no known area of that kind. */
void layout_expect(struct layout *layout, struct layout_reader reader, uint64_t addr, bool is_code);

/* These give NULL, or an area that lasts until the next read. */
const struct area *layout_find(const struct layout *layout, uint64_t addr);
const struct area *layout_first_stack(const struct layout *layout);

/* Whether more code may well have been mapped between a poll and the stop that follows it. */
bool layout_is_growing(const struct layout *layout);
