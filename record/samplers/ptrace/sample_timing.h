/* Decides when a thread is to be sampled, and what the sample weighs. */
#pragma once

#include "record/os/thread_stat.h"

struct pace {
	/* As they were last seen. */
	struct task_stat stat;
	struct gauge_status status;
	uint32_t idle_looks; /* in a row */
	bool was_on_cpu;

	/* Private. */
	struct gauge gauge;
	struct schedule schedule, schedule_at_stop;
	uint64_t charged_ns; /* the CPU time that samples stand for, or that none is to */
	uint64_t cost_ns;    /* of a sample, lately */
	uint64_t asleep_ns, asleep_turns; /* when it was last found to have blocked */
	uint64_t own_stops;               /* since the status was read */
	int64_t call_allowance_ns;        /* system time, less the weight of samples in calls */
};

void pace_init(struct pace *pace, uint32_t pid, uint32_t tid);
void pace_deinit(struct pace *pace);

/* False if the thread is gone. */
bool pace_read_stat(struct pace *pace);

/* Whether the thread may have run since the last look. If so, stat is fresh. */
bool pace_look(struct pace *pace);

/* After a look that was true: whether to stop the thread now. It may freshen the status. */
bool pace_is_due(struct pace *pace, uint64_t period_ns);

/* Call it at each of the thread's ptrace stops. */
void pace_count_stop(struct pace *pace);

/*
 * At a stop that ended a wait: a time by which that had begun, and not long before, unless it
 * began before the looks did.
 */
uint64_t pace_start_of_wait(const struct pace *pace);

/*
 * At the stop that pace_is_due() led to: the CPU time since the last sample, or 0 if this place
 * should not stand for it. The time then goes to the next sample.
 */
uint64_t pace_weigh(struct pace *pace, bool is_in_call);

/* All that it has used. */
uint64_t pace_cpu_time(struct pace *pace);

/* Keeps the CPU time so far out of all samples. */
void pace_skip(struct pace *pace);

/* Says how long a sample kept the thread from running. */
void pace_add_cost(struct pace *pace, uint64_t cost_ns);
