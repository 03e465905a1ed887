#include "record/samplers/perf/perf_boost.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "record/perf/event_open.h"
#include "record/perf/event_rate.h"

#define ROUND_NS (50 * NS_PER_MS)
/* What it takes in a round: this many exits, which leave this share of the time unsampled. */
#define EXITS_MIN 4
#define UNSAMPLED_PERCENT_MIN 10
/* How many times faster the timer is, on average. Each further time costs such programs some 4% in
 * a guest. */
#define SPEED_UP 3
#define PERIOD_MIN_NS (100 * NS_PER_US)
#define PARENTS_MAX 64
#define DESCRIPTORS_MAX 256

static void close_timers(struct perf_boost *self)
{
	vec_foreach (fd, &self->fds)
		close(*fd);
	self->fds.count = 0;
	self->period_ns = 0;
}

void perf_boost_deinit(struct perf_boost *self)
{
	close_timers(self);
	vec_deinit(&self->fds);
	vec_deinit(&self->parents);
}

static uint32_t *find_parent(const struct perf_boost *self, uint32_t tid)
{
	vec_foreach (parent, &self->parents) {
		if (*parent == tid)
			return parent;
	}
	return NULL;
}

void perf_boost_note(struct perf_boost *self, const struct event *event)
{
	uint32_t *parent;

	if (event->kind == EVENT_SAMPLE && !event->sample.is_extra) {
		self->sampled_ns += event->sample.period;
	} else if (event->kind == EVENT_CPU_TIME) {
		self->exit_count++;
		self->unsampled_ns += event->cpu_time.total_ns % self->plain_period_ns;
	} else if (event->kind == EVENT_FORK) {
		if (self->parents.count < PARENTS_MAX && !find_parent(self, event->parent.tid))
			vec_push(&self->parents, event->parent.tid);
	} else if (event->kind == EVENT_EXIT && (parent = find_parent(self, event->tid))) {
		*parent = self->parents.items[--self->parents.count];
	}
}

static bool is_needed(const struct perf_boost *self)
{
	return self->exit_count >= EXITS_MIN &&
	       self->unsampled_ns * 100 >=
		       (self->sampled_ns + self->unsampled_ns) * UNSAMPLED_PERCENT_MIN;
}

/* It varies, or equal processes would all be sampled at the same points of their lives. */
static uint64_t choose_period(struct perf_boost *self)
{
	uint64_t period_ns =
		(uint64_t)((0.5 + erand48(self->seed)) * (double)self->plain_period_ns / SPEED_UP);

	return period_ns > PERIOD_MIN_NS ? period_ns : PERIOD_MIN_NS;
}

/* Beyond half of the kernel's limit, its throttling would pause the plain timer too. */
static bool is_usable(const struct perf_boost *self, uint64_t period_ns)
{
	return 2 * period_ns <= self->plain_period_ns &&
	       2 * NS_PER_S / period_ns <= (uint64_t)event_frequency_limit();
}

static void open_timers(struct perf_boost *self, uint32_t tid, uint64_t period_ns)
{
	struct perf_event_attr attr = self->plan->streams.items->attr;

	attr.sample_type |= PERF_SAMPLE_PERIOD;
	attr.sample_period = period_ns;
	attr.disabled = 0;
	vec_foreach (ring, &self->rings->of_cpus) {
		int fd = event_open(&attr, (int32_t)tid, (int32_t)ring->cpu);

		if (fd < 0)
			return;
		vec_push(&self->fds, fd);
		ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
		self->period_ns = period_ns;
	}
}

/* The parents all exist already, so none inherits a timer from another, and no child gets two. */
void perf_boost_update(struct perf_boost *self, uint64_t now_ns)
{
	if (now_ns < self->end_ns)
		return;
	close_timers(self);

	uint64_t period_ns = is_needed(self) ? choose_period(self) : 0;
	if (period_ns && is_usable(self, period_ns)) {
		for (size_t i = 0; i < self->parents.count && self->fds.count < DESCRIPTORS_MAX;
		     i++)
			open_timers(self, self->parents.items[i], period_ns);
	}
	self->end_ns = now_ns + ROUND_NS;
	self->parents.count = 0;
	self->exit_count = self->sampled_ns = self->unsampled_ns = 0;
}

int perf_boost_decode(const struct perf_boost *self, struct str record, struct event *ret,
		      struct error *err)
{
	struct perf_layout layout = self->plan->streams.items->layout;

	layout.sample_type |= PERF_SAMPLE_PERIOD;
	if (perf_record_decode(&layout, record, ret, err) < 0)
		return -1;
	ret->sample.is_extra = true;
	return 0;
}
