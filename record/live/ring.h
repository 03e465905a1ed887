/* The buffers that the kernel writes perf records to, one for each CPU, read in time order. */
#pragma once

#include "lib/buf.h"
#include "record/perf_record.h"

struct ring {
	int fd;
	uint32_t cpu;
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
int rings_add(struct rings *rings, int fd, uint32_t cpu, size_t size);

/* Returns 0, or -1 to stop and leave the record in its ring. */
typedef int ring_record_handler(void *context, struct str record, struct error *err);

/* Hands over every record that the rings hold now. The layout says where their times are. */
int rings_drain_records(struct rings *rings, const struct perf_layout *layout,
			ring_record_handler *handle, void *context, struct error *err);
