/* Turns the kernel's records in perf.data, once they are in order, into the session's events. */
#pragma once

#include "record/import/data_file.h"
#include "record/import/perf/perf_deferred.h"
#include "record/import/perf/perf_info.h"
#include "record/import/perf/perf_notes.h"
#include "record/import/perf/perf_order.h"

/* Starts zeroed, but for the first three. */
struct perf_events {
	struct perf_info *info;
	struct session *session;
	struct perf_notes *notes;

	/* Of a hypervisor or its guests. They are kept, with no frames. */
	uint64_t foreign_samples;
	bool lacks_maps; /* perf gave up on a process's /proc/PID/maps */

	/* Private. */
	struct perf_deferred deferred;
	/* The last value of each counter that samples read, by the id's index and a thread. */
	struct intmap index_of_id, counter_of_key;
	VEC(uint64_t) counters;
	uint64_t lost_samples, latest_ns;
	bool has_kernel_frames;
	/* A hash of the inode that ran at each path for which the header has a build id. */
	struct intmap file_of_build;
};

void perf_events_start(struct perf_events *events);

/* A record_handler. */
int perf_events_handle(void *context, const struct held_record *record, struct error *err);

/* Passes on the samples that still wait, settles the count of lost samples, and frees what it
 * holds. */
void perf_events_finish(struct perf_events *events);
