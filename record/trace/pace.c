#include "record/trace/pace.h"

#include <sched.h>

/* A thread runs at least this many times as long as copying its stack holds it. */
#define RUN_PER_COST 25

void pace_init(struct pace *pace, uint32_t pid, uint32_t tid)
{
	*pace = (struct pace){ 0 };
	gauge_init(&pace->gauge, pid, tid);
}

void pace_deinit(struct pace *pace)
{
	gauge_deinit(&pace->gauge);
}

bool pace_look(struct pace *pace)
{
	struct gauge_clock before = pace->clock;
	bool has_run = gauge_read_clock(&pace->gauge, &pace->clock) &&
		       (pace->clock.cpu_ns != before.cpu_ns ||
			pace->clock.arrivals != before.arrivals || pace->was_on_cpu) &&
		       pace_read_stat(pace);

	pace->was_on_cpu = false;
	pace->idle_looks = has_run ? 0 : pace->idle_looks + (pace->idle_looks < UINT32_MAX);
	return has_run;
}

/*
 * A thread is "running" from the moment that it is woken. Until it gets a CPU it is still inside
 * the call that it slept in, which has not used the time and must not be interrupted.
 */
static bool was_preempted(const struct pace *pace, const struct gauge_status *before)
{
	if (pace->clock.arrivals == pace->arrivals_at_stop)
		return false;
	if (pace->status.blocks <= before->blocks + pace->own_stops)
		return true;
	/* It has both slept and been preempted. If we have its CPU, the latter came last. */
	return pace->status.preemptions != before->preemptions &&
	       (int)pace->stat.cpu == sched_getcpu();
}

bool pace_is_due(struct pace *pace, uint64_t period_ns)
{
	struct gauge_status before = pace->status;
	const struct gauge_status *now = &pace->status;
	uint64_t owed_ns = pace->clock.cpu_ns - pace->charged_ns;

	if (pace->stat.state != 'R' || !gauge_read_status(&pace->gauge, &pace->status))
		return false;

	bool is_fair = !pace->clock.arrivals || was_preempted(pace, &before);
	pace->own_stops = 0;
	pace->was_on_cpu = pace->clock.arrivals > now->blocks + now->preemptions;
	if (now->state != 'R' || owed_ns + period_ns < RUN_PER_COST * pace->cost_ns)
		return false;
	return pace->was_on_cpu || (is_fair && owed_ns >= period_ns * 3 / 4);
}

void pace_count_stop(struct pace *pace)
{
	struct gauge_clock clock;

	pace->own_stops++;
	if (gauge_read_clock(&pace->gauge, &clock))
		pace->arrivals_at_stop = clock.arrivals;
}

uint64_t pace_charge(struct pace *pace)
{
	uint64_t before = pace->charged_ns;

	if (!gauge_read_clock(&pace->gauge, &pace->clock) || pace->clock.cpu_ns < before)
		return 0;
	pace->was_on_cpu = false;
	pace->charged_ns = pace->clock.cpu_ns;
	return pace->charged_ns - before;
}

/* The first copy of a deep stack also pays for its room. */
void pace_add_cost(struct pace *pace, uint64_t cost_ns)
{
	pace->cost_ns = cost_ns < pace->cost_ns ? cost_ns : (3 * pace->cost_ns + cost_ns) / 4;
}
