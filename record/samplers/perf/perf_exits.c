#include "record/samplers/perf/perf_exits.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "record/perf/event_open.h"

/* Each takes a descriptor and a ring, which is locked memory. The first thread is not held to it.
 */
#define COUNTERS_MAX 256
/* For about 300 exits. */
#define RING_SIZE ((size_t)16 << 10)

/* A thread's counters report one by one. */
struct exit_count {
	uint32_t tid, owner;
	size_t reports;
	struct cpu_time_event sum;
};

void perf_exits_deinit(struct perf_exits *self)
{
	intmap_deinit(&self->covered);
	vec_deinit(&self->wanted);
	intmap_deinit(&self->owner_of_id);
	vec_deinit(&self->partial);
}

/*
 * A thread writes all its reports from the CPU that it ends on, and only those of one counter take
 * turns at that. So each counter needs a ring of its own: in a shared one, records would collide.
 */
static bool open_counter(struct perf_exits *self, uint32_t tid, uint32_t cpu)
{
	const struct perf_event_attr *tracker = &self->plan->tracker;
	struct perf_event_attr attr = event_dummy();
	size_t page_size = (size_t)getpagesize();
	uint64_t id;

	/* It counts time in the kernel too, whatever it is told to exclude. */
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.disabled = 0;
	attr.inherit = attr.inherit_stat = 1;
	attr.sample_type = tracker->sample_type & ~(uint64_t)KEEP_CLOCKS_APART;
	attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = tracker->clockid;

	int fd = event_open(&attr, (int32_t)tid, (int32_t)cpu);
	if (fd < 0 ||
	    rings_add(&self->rings->of_counters, fd, cpu,
		      RING_SIZE > page_size ? RING_SIZE : page_size) < 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0)
		return false;
	intmap_put(&self->owner_of_id, id, tid);
	return true;
}

void perf_exits_cover(struct perf_exits *self, uint32_t tid)
{
	ring_list *counters = &self->rings->of_counters;
	size_t before = counters->count;

	intmap_put(&self->covered, tid, 0);
	if (before && before + self->rings->of_cpus.count > COUNTERS_MAX)
		return;
	vec_foreach (ring, &self->rings->of_cpus) {
		if (!open_counter(self, tid, ring->cpu)) {
			rings_close_from(counters, before);
			return;
		}
	}
}

static bool is_covered(const struct perf_exits *self, uint32_t tid)
{
	return intmap_get(&self->covered, tid) != INTMAP_NONE;
}

void perf_exits_note(struct perf_exits *self, const struct event *event)
{
	if (event->kind == EVENT_EXIT)
		intmap_remove(&self->covered, event->tid);
	else if (event->kind == EVENT_FORK && is_covered(self, event->parent.tid))
		intmap_put(&self->covered, event->tid, 0);
	else if (event->kind == EVENT_FORK)
		vec_push(&self->wanted, event->parent.tid);
}

void perf_exits_catch_up(struct perf_exits *self)
{
	vec_foreach (tid, &self->wanted) {
		if (!is_covered(self, *tid))
			perf_exits_cover(self, *tid);
	}
	self->wanted.count = 0;
}

/* Only so many threads exit at once. One that was born as its counters opened never completes. */
static struct exit_count *find_count(struct perf_exits *self, uint32_t tid, uint32_t owner)
{
	vec_foreach (count, &self->partial) {
		if (count->tid == tid && count->owner == owner)
			return count;
	}
	if (self->partial.count > COUNTERS_MAX)
		self->partial.count = 0;
	vec_push(&self->partial, (struct exit_count){ tid, owner, .sum.lacks_teardown = true });
	return &vec_last(&self->partial);
}

bool perf_exits_decode(struct perf_exits *self, struct str record, uint64_t period_ns,
		       struct event *ret)
{
	const struct perf_layout *layout = &self->plan->streams.items->layout;
	uint32_t owner = intmap_get(&self->owner_of_id, perf_record_id(layout, record));
	struct cursor cur = { .rest = str_skip(record, sizeof(struct perf_event_header)) };

	if (owner == INTMAP_NONE)
		return false;
	*ret = (struct event){ .time_ns = perf_record_time(layout, record) };
	/* A lost report is no lost sample. Its time turns up in the parent's total. */
	if (perf_record_header(record, false).type != PERF_RECORD_READ)
		return true;
	ret->pid = cursor_u32(&cur);
	ret->tid = cursor_u32(&cur);

	uint64_t on_cpu_ns = cursor_u64(&cur);
	struct exit_count *count = find_count(self, ret->tid, owner);
	count->sum.total_ns += on_cpu_ns;
	count->sum.tail_ns += on_cpu_ns % period_ns;
	if (++count->reports == self->rings->of_cpus.count) {
		ret->kind = EVENT_CPU_TIME;
		ret->cpu_time = count->sum;
		*count = self->partial.items[--self->partial.count];
	}
	return true;
}
