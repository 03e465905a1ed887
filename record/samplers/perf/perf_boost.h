/*
 * Samples short threads and processes. A thread's timer first fires after a whole period, so while
 * many end sooner, the threads that start them get a faster timer for them to inherit. It is opened
 * anew in each round, so a child that turns out to live long is soon rid of it.
 */
#pragma once

#include "record/samplers/perf/perf_plan.h"
#include "record/samplers/perf/ring.h"

/* Starts zeroed, but for the first three. The plan is of one clock, with that period. */
struct perf_boost {
	const struct perf_plan *plan;
	const struct rings *rings;
	uint64_t plain_period_ns;

	uint64_t period_ns; /* of the faster timer; 0 while there is none */

	/* Private. */
	VEC(int) fds;
	unsigned short seed[3];
	/* This round. */
	uint64_t end_ns;
	id_list parents;
	uint64_t exit_count, sampled_ns, unsampled_ns;
};

void perf_boost_deinit(struct perf_boost *self);

void perf_boost_note(struct perf_boost *self, const struct event *event);

/* Call it between drains. */
void perf_boost_update(struct perf_boost *self, uint64_t now_ns);

/* As perf_record_decode(), for a sample of the faster timer. */
int perf_boost_decode(const struct perf_boost *self, struct str record, struct event *ret,
		      struct error *err);
