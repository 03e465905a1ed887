#include "record/samplers/ptrace/sample_timing.h"

#include <sched.h>

#include "lib/base/clock.h"

/* A thread runs at least this many times as long as copying its stack holds it. */
#define RUN_PER_COST 25
/* A few of the kernel's ticks, so that one phase of a program does not pay for the next. */
#define ALLOWANCE_MAX_NS (30 * (int64_t)NS_PER_MS)

void sample_timing_init(struct sample_timing *timing, uint32_t pid, uint32_t tid)
{
	*timing = (struct sample_timing){ 0 };
	thread_stat_init(&timing->thread_stat, pid, tid);
}

void sample_timing_deinit(struct sample_timing *timing)
{
	thread_stat_deinit(&timing->thread_stat);
}

static void add_allowance(struct sample_timing *timing, int64_t ns)
{
	ns += timing->call_allowance_ns;
	timing->call_allowance_ns = ns > ALLOWANCE_MAX_NS    ? ALLOWANCE_MAX_NS
				    : ns < -ALLOWANCE_MAX_NS ? -ALLOWANCE_MAX_NS
							     : ns;
}

bool sample_timing_read_stat(struct sample_timing *timing)
{
	struct task_stat before = timing->stat;

	if (!thread_stat_read_stat(&timing->thread_stat, &timing->stat))
		return false;
	if (before.state)
		add_allowance(timing, (int64_t)(timing->stat.system_ns - before.system_ns));
	return true;
}

bool sample_timing_poll(struct sample_timing *timing)
{
	struct schedule before = timing->schedule;
	bool has_run = thread_stat_read_schedule(&timing->thread_stat, &timing->schedule) &&
		       (timing->schedule.running_ns != before.running_ns ||
			timing->schedule.turns != before.turns || timing->was_on_cpu) &&
		       sample_timing_read_stat(timing);

	if (has_run && timing->stat.state == 'S' && timing->schedule.turns) {
		timing->asleep_ns = monotonic_ns();
		timing->asleep_turns = timing->schedule.turns;
	}
	timing->was_on_cpu = false;
	timing->idle_polls = has_run ? 0 : timing->idle_polls + (timing->idle_polls < UINT32_MAX);
	return has_run;
}

/*
 * A thread is "running" from the moment that it is woken. Until it gets a CPU it is still inside
 * the call that it slept in, which has not used the time and must not be interrupted.
 */
static bool was_preempted(const struct sample_timing *timing,
			  const struct thread_stat_status *before)
{
	if (timing->schedule.turns == timing->schedule_at_stop.turns)
		return false;
	if (timing->status.blocks <= before->blocks + timing->own_stops)
		return true;
	/* It has both slept and been preempted. If we have its CPU, the latter came last. */
	return timing->status.preemptions != before->preemptions &&
	       (int)timing->stat.cpu == sched_getcpu();
}

bool sample_timing_is_due(struct sample_timing *timing, uint64_t period_ns)
{
	struct thread_stat_status before = timing->status;
	const struct thread_stat_status *now = &timing->status;
	uint64_t owed_ns = timing->schedule.running_ns - timing->charged_ns;

	if (timing->stat.state != 'R' ||
	    !thread_stat_read_status(&timing->thread_stat, &timing->status))
		return false;

	bool is_fair = !timing->schedule.turns || was_preempted(timing, &before);
	timing->own_stops = 0;
	timing->was_on_cpu = timing->schedule.turns > now->blocks + now->preemptions;
	if (now->state != 'R' || owed_ns + period_ns < RUN_PER_COST * timing->cost_ns)
		return false;
	return timing->was_on_cpu || (is_fair && owed_ns >= period_ns * 3 / 4);
}

void sample_timing_count_stop(struct sample_timing *timing)
{
	timing->own_stops++;
	thread_stat_read_schedule(&timing->thread_stat, &timing->schedule_at_stop);
}

uint64_t sample_timing_start_of_wait(const struct sample_timing *timing)
{
	/* Its one turn since then is the one that brought it to this stop. */
	return timing->asleep_ns && timing->schedule_at_stop.turns == timing->asleep_turns + 1
		       ? timing->asleep_ns
		       : monotonic_ns();
}

/*
 * A thread that was on a CPU was caught at a random place. One that was not is often in the call
 * that woke its rival, however little time that takes. Such places get only as much weight as the
 * kernel has counted system time.
 */
uint64_t sample_timing_weigh(struct sample_timing *timing, bool is_in_call)
{
	bool was_waiting = timing->schedule_at_stop.turns != timing->schedule.turns;

	timing->was_on_cpu = false;
	timing->schedule = timing->schedule_at_stop;
	if (timing->schedule.running_ns <= timing->charged_ns ||
	    (is_in_call && was_waiting && timing->call_allowance_ns <= 0))
		return 0;

	uint64_t weight_ns = timing->schedule.running_ns - timing->charged_ns;
	timing->charged_ns = timing->schedule.running_ns;
	if (is_in_call)
		add_allowance(timing, -(int64_t)weight_ns);
	return weight_ns;
}

uint64_t sample_timing_cpu_time(struct sample_timing *timing)
{
	thread_stat_read_schedule(&timing->thread_stat, &timing->schedule);
	return timing->schedule.running_ns;
}

void sample_timing_skip(struct sample_timing *timing)
{
	if (thread_stat_read_schedule(&timing->thread_stat, &timing->schedule))
		timing->charged_ns = timing->schedule.running_ns;
}

/* The first copy of a deep stack also pays for its room. */
void sample_timing_add_cost(struct sample_timing *timing, uint64_t cost_ns)
{
	timing->cost_ns = cost_ns < timing->cost_ns ? cost_ns : (3 * timing->cost_ns + cost_ns) / 4;
}
