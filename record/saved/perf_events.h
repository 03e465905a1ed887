/* Turns the kernel's records in perf.data, once they are in order, into the session's events. */
#pragma once

#include "record/saved/data_file.h"
#include "record/saved/perf_info.h"
#include "record/saved/perf_notes.h"
#include "record/saved/perf_order.h"

/* Starts zeroed, but for the first four. */
struct perf_events {
	const struct data_file *file;
	struct perf_info *info;
	struct session *session;
	struct perf_notes *notes;

	/* Private: the last value of each counter that is read along with a sample. */
	struct intmap counter_of_id;
	VEC(uint64_t) counters;
	uint64_t lost_samples;
	/* A hash of the inode that ran at each path for which the header has a build id. */
	struct intmap file_of_build;
};

void perf_events_start(struct perf_events *events);

/* A record_handler. */
int perf_events_handle(void *context, const struct held_record *record, struct error *err);

/* Settles the count of lost samples, and frees what it holds. */
void perf_events_finish(struct perf_events *events);
