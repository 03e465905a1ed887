/* The buffers that the kernel writes perf records to, read in time order. */
#pragma once

#include "lib/base/buf.h"
#include "record/perf/perf_record.h"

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

typedef VEC(struct ring) ring_list;

/* Starts zeroed. */
struct rings {
	ring_list of_cpus; /* one for each, which its events share */
	ring_list of_counters;
	VEC(struct ring *) heap; /* private: those with a record at hand, earliest first */
};

/* Unmaps the rings and closes their events. */
void rings_deinit(struct rings *rings);
void rings_close_from(ring_list *list, size_t first);

/* Maps a ring for the event, and takes over its descriptor. Returns 0, or -1 with errno set. */
int rings_add(ring_list *list, int fd, uint32_t cpu, size_t size);

/* Returns 0, or -1 to stop and leave the record in its ring. */
typedef int ring_record_handler(void *context, struct str record, struct error *err);

/* Hands over every record that the rings hold now. The layout says where their times are. */
int rings_drain_records(struct rings *rings, const struct perf_layout *layout,
			ring_record_handler *handle, void *context, struct error *err);
