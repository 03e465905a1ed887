/* The buffers that the kernel writes perf records to, one for each CPU, read in time order. */
#pragma once

#include "lib/buf.h"
#include "record/perf_record.h"

struct ring {
	int fd;
	struct perf_event_mmap_page *control;
	const char *data;
	size_t size; /* a power of two */

	/* Private: positions that only grow, and the record at tail. */
	uint64_t tail, due, visible;
	struct str record;
	uint64_t record_time;
	struct buf unwrapped;
};

/* Starts zeroed. */
struct rings {
	VEC(struct ring) all;
	VEC(struct ring *) heap; /* private: those with a record at hand, earliest first */
};

/* Unmaps the rings and closes their events. */
void rings_deinit(struct rings *rings);

/* Maps a ring for the event, and takes over its descriptor. Returns 0, or -1 with errno set. */
int rings_add(struct rings *rings, int fd, size_t size);

/* Hands over every record that the rings hold now. */
int rings_drain(struct rings *rings, const struct perf_layout *layout, event_handler *handle,
		void *context, struct error *err);
