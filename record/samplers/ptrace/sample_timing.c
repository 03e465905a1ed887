#include "record/samplers/ptrace/sample_timing.h"

#include <sched.h>

#include "lib/base/clock.h"

/* A thread runs at least this many times as long as copying its stack holds it. */
#define RUN_PER_COST 25
/* A few of the kernel's ticks, so that one phase of a program does not pay for the next. */
#define ALLOWANCE_MAX_NS (30 * (int64_t)NS_PER_MS)

void pace_init(struct pace *pace, uint32_t pid, uint32_t tid)
{
	*pace = (struct pace){ 0 };
	gauge_init(&pace->gauge, pid, tid);
}

void pace_deinit(struct pace *pace)
{
	gauge_deinit(&pace->gauge);
}

static void add_allowance(struct pace *pace, int64_t ns)
{
	ns += pace->call_allowance_ns;
	pace->call_allowance_ns = ns > ALLOWANCE_MAX_NS    ? ALLOWANCE_MAX_NS
				  : ns < -ALLOWANCE_MAX_NS ? -ALLOWANCE_MAX_NS
							   : ns;
}

bool pace_read_stat(struct pace *pace)
{
	struct task_stat before = pace->stat;

	if (!gauge_read_stat(&pace->gauge, &pace->stat))
		return false;
	if (before.state)
		add_allowance(pace, (int64_t)(pace->stat.system_ns - before.system_ns));
	return true;
}

bool pace_look(struct pace *pace)
{
	struct schedule before = pace->schedule;
	bool has_run = gauge_read_schedule(&pace->gauge, &pace->schedule) &&
		       (pace->schedule.running_ns != before.running_ns ||
			pace->schedule.turns != before.turns || pace->was_on_cpu) &&
		       pace_read_stat(pace);

	if (has_run && pace->stat.state == 'S' && pace->schedule.turns) {
		pace->asleep_ns = monotonic_ns();
		pace->asleep_turns = pace->schedule.turns;
	}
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
	if (pace->schedule.turns == pace->schedule_at_stop.turns)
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
	uint64_t owed_ns = pace->schedule.running_ns - pace->charged_ns;

	if (pace->stat.state != 'R' || !gauge_read_status(&pace->gauge, &pace->status))
		return false;

	bool is_fair = !pace->schedule.turns || was_preempted(pace, &before);
	pace->own_stops = 0;
	pace->was_on_cpu = pace->schedule.turns > now->blocks + now->preemptions;
	if (now->state != 'R' || owed_ns + period_ns < RUN_PER_COST * pace->cost_ns)
		return false;
	return pace->was_on_cpu || (is_fair && owed_ns >= period_ns * 3 / 4);
}

void pace_count_stop(struct pace *pace)
{
	pace->own_stops++;
	gauge_read_schedule(&pace->gauge, &pace->schedule_at_stop);
}

uint64_t pace_start_of_wait(const struct pace *pace)
{
	/* Its one turn since then is the one that brought it to this stop. */
	return pace->asleep_ns && pace->schedule_at_stop.turns == pace->asleep_turns + 1
		       ? pace->asleep_ns
		       : monotonic_ns();
}

/*
 * A thread that was on a CPU was caught at a random place. One that was not is often in the call
 * that woke its rival, however little time that takes. Such places get only as much weight as the
 * kernel has counted system time.
 */
uint64_t pace_weigh(struct pace *pace, bool is_in_call)
{
	bool was_waiting = pace->schedule_at_stop.turns != pace->schedule.turns;

	pace->was_on_cpu = false;
	pace->schedule = pace->schedule_at_stop;
	if (pace->schedule.running_ns <= pace->charged_ns ||
	    (is_in_call && was_waiting && pace->call_allowance_ns <= 0))
		return 0;

	uint64_t weight_ns = pace->schedule.running_ns - pace->charged_ns;
	pace->charged_ns = pace->schedule.running_ns;
	if (is_in_call)
		add_allowance(pace, -(int64_t)weight_ns);
	return weight_ns;
}

uint64_t pace_cpu_time(struct pace *pace)
{
	gauge_read_schedule(&pace->gauge, &pace->schedule);
	return pace->schedule.running_ns;
}

void pace_skip(struct pace *pace)
{
	if (gauge_read_schedule(&pace->gauge, &pace->schedule))
		pace->charged_ns = pace->schedule.running_ns;
}

/* The first copy of a deep stack also pays for its room. */
void pace_add_cost(struct pace *pace, uint64_t cost_ns)
{
	pace->cost_ns = cost_ns < pace->cost_ns ? cost_ns : (3 * pace->cost_ns + cost_ns) / 4;
}
