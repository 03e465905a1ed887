/*
 * Has the kernel report each thread's CPU time as it exits. That takes counters which the thread
 * inherits, one for each CPU, so they are opened on every thread that starts others.
 */
#pragma once

#include "lib/base/intmap.h"
#include "record/samplers/perf/perf_plan.h"
#include "record/samplers/perf/ring.h"

/* Starts zeroed, but for the first two, which outlive it. The rings own its descriptors. */
struct perf_exits {
	const struct perf_plan *plan;
	struct rings *rings;

	/* Private. */
	struct intmap covered; /* the threads whose children inherit counters */
	id_list wanted;
	struct intmap owner_of_id; /* the thread that each counter was opened on */
	VEC(struct exit_count) partial;
};

void perf_exits_deinit(struct perf_exits *self);

/* Covers the threads and processes that this thread starts from now on, if it can. */
void perf_exits_cover(struct perf_exits *self, uint32_t tid);

/* Learns from an event which threads start others. Between drains, the second covers them. */
void perf_exits_note(struct perf_exits *self, const struct event *event);
void perf_exits_catch_up(struct perf_exits *self);

/*
 * False if the record is not a counter's. Otherwise it gives an EVENT_CPU_TIME, for a thread that
 * was sampled with that period, or an EVENT_IGNORED.
 */
bool perf_exits_decode(struct perf_exits *self, struct str record, uint64_t period_ns,
		       struct event *ret);
