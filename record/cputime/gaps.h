/*
 * Turns CPU time that has no stack into samples that stand for a marker. Each weighs one period, as
 * all others do, so the fractions are added up for each thread name.
 */
#pragma once

#include "lib/base/strtab.h"
#include "record/model/event.h"

/* Starts zeroed, but for the first three. */
struct gaps {
	struct event_sink sink;
	const struct event_type *type;
	uint64_t period_ns;

	/* How much teardown the processes that have ended can still be charged with. */
	uint64_t teardown_limit_ns;

	/* Private. */
	struct strtab comms;
	VEC(struct comm_gaps) of_comm;
};

/* A thread that the sink knows, and the number of its name. */
struct gap_owner {
	uint32_t pid, tid, comm;
};

void gaps_deinit(struct gaps *gaps);

uint32_t gaps_comm(struct gaps *gaps, struct str name);

void gaps_add(struct gaps *gaps, struct gap_owner owner, enum time_gap gap, uint64_t ns,
	      uint64_t now_ns);

/* For processes that may be gone: a thread with no id carries their name. */
void gaps_add_for_ended(struct gaps *gaps, uint32_t comm, enum time_gap gap, uint64_t ns,
			uint64_t now_ns);

/* Says that a process has ended, and that the kernel took up to that long to tear it down. */
void gaps_expect_teardown(struct gaps *gaps, uint32_t comm, uint64_t limit_ns);

/* Shares time out among those processes. Returns how much of it they could take. */
uint64_t gaps_add_teardown(struct gaps *gaps, enum time_gap gap, uint64_t ns, uint64_t now_ns);
