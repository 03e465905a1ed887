/* Decides when a thread is to be sampled, and what the sample weighs. */
#pragma once

#include "record/os/thread_stat.h"

struct sample_timing {
	/* As they were last seen. */
	struct task_stat stat;
	struct thread_stat_status status;
	uint32_t idle_polls; /* in a row */
	bool was_on_cpu;

	/* Private. */
	struct thread_stat thread_stat;
	struct schedule schedule, schedule_at_stop;
	uint64_t charged_ns; /* the CPU time that samples stand for, or that none is to */
	uint64_t cost_ns;    /* of a sample, lately */
	uint64_t asleep_ns, asleep_turns; /* when it was last found to have blocked */
	uint64_t own_stops;               /* since the status was read */
	int64_t call_allowance_ns;        /* system time, less the weight of samples in calls */
};

void sample_timing_init(struct sample_timing *timing, uint32_t pid, uint32_t tid);
void sample_timing_deinit(struct sample_timing *timing);

/* False if the thread is gone. */
bool sample_timing_read_stat(struct sample_timing *timing);

/* Whether the thread may have run since the last poll. If so, stat is fresh. */
bool sample_timing_poll(struct sample_timing *timing);

/* After a poll that was true: whether to stop the thread now. It may freshen the status. */
bool sample_timing_is_due(struct sample_timing *timing, uint64_t period_ns);

/* Call it at each of the thread's ptrace stops. */
void sample_timing_count_stop(struct sample_timing *timing);

/*
 * At a stop that ended a wait: a time by which that had begun, and not long before, unless it
 * began before the polls did.
 */
uint64_t sample_timing_start_of_wait(const struct sample_timing *timing);

/*
 * At the stop that sample_timing_is_due() led to: the CPU time since the last sample, or 0 if this
 * place should not stand for it. The time then goes to the next sample.
 */
uint64_t sample_timing_weigh(struct sample_timing *timing, bool is_in_call);

/* All that it has used. */
uint64_t sample_timing_cpu_time(struct sample_timing *timing);

/* Keeps the CPU time so far out of all samples. */
void sample_timing_skip(struct sample_timing *timing);

/* Says how long a sample kept the thread from running. */
void sample_timing_add_cost(struct sample_timing *timing, uint64_t cost_ns);
