/*
 * Opens a plan's events on a target. The kernel lets an event be inherited only if it is bound to a
 * CPU, so there is one for each thread, CPU and stream. All those of a CPU write to its ring.
 */
#pragma once

#include "lib/base/intmap.h"
#include "record/samplers/perf/perf_plan.h"
#include "record/samplers/perf/ring.h"

/* Starts zeroed, but for the first five, which outlive it. */
struct perf_attachment {
	const struct sampling *request;
	const struct perf_plan *plan;
	const struct rings *rings;
	/* Called after each thread, to pass what the rings hold through perf_attach_decode(). */
	void (*drain)(void *context);
	void *context;

	/* Private. */
	VEC(struct attached_event) events;
	struct intmap event_of_id;
	struct intmap known_threads;
	struct intmap seen_born; /* until it has caught up */
	bool has_caught_up;
	/* Threads that were not in their process's first listing may have inherited events too. */
	bool has_latecomers;
	struct intmap event_of_slot; /* that samples a thread, on a CPU, for a stream */
};

/* Events may give samples before perf_attach_enable(). */
int perf_attach(struct perf_attachment *self, struct error *err);
void perf_attach_deinit(struct perf_attachment *self);

/* Searches once more for new threads: one that was half born at the last search inherited nothing.
 */
void perf_attach_catch_up(struct perf_attachment *self);

void perf_attach_enable(const struct perf_attachment *self);

/* Returns how many records the events have lost in all, or 0 if the kernel does not say. */
uint64_t perf_attach_disable(const struct perf_attachment *self);

bool perf_attach_has_event_of(const struct perf_attachment *self, struct str sample);

/* Like perf_record_decode(). A sample that repeats another event's becomes EVENT_IGNORED. */
int perf_attach_decode(struct perf_attachment *self, struct str record, struct event *ret,
		       struct error *err);
