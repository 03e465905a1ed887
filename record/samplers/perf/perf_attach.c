#include "record/samplers/perf/perf_attach.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "record/os/descendants.h"
#include "record/os/procfs.h"
#include "record/perf/perf_denial.h"
#include "record/target/synthesize.h"

/* How long to chase threads that each start the next before they can be given events. */
#define CHASE_NS NS_PER_S
/* Left for the binaries, their debug files and /proc. */
#define SPARE_DESCRIPTORS 48

struct attached_event {
	int fd;
	uint32_t slot;                    /* its CPU and stream as one number */
	const struct perf_stream *stream; /* NULL if it takes no samples */
	bool is_late;
	bool is_redundant; /* its thread had inherited the same event */
};

enum duty {
	DUTY_ALL,
	DUTY_SAMPLE, /* of this thread alone */
	DUTY_TRACK,
};

struct thread_job {
	int32_t tid;
	enum duty duty;
	bool is_late;
};

void perf_attach_deinit(struct perf_attachment *self)
{
	vec_foreach (event, &self->events)
		close(event->fd);
	vec_deinit(&self->events);
	intmap_deinit(&self->event_of_id);
	intmap_deinit(&self->known_threads);
	intmap_deinit(&self->seen_born);
	intmap_deinit(&self->event_of_slot);
}

/* Otherwise a sampling event does the tracking too, which halves the descriptors. */
static bool samples_start_later(const struct perf_attachment *self)
{
	return self->request->settings->start_after_ns ||
	       self->request->target->kind == TARGET_MACHINE;
}

static bool runs_on(const struct perf_attachment *self, const struct perf_stream *stream,
		    uint32_t cpu)
{
	return cpus_include(stream->cpus, cpu) && cpus_include(self->request->target->cpus, cpu);
}

static uint32_t slot_count(const struct perf_attachment *self)
{
	return (uint32_t)(self->rings->of_cpus.count * self->plan->streams.count);
}

/* Returns 0, or the errno. */
static int add_event(struct perf_attachment *self, struct perf_event_attr attr, int32_t tid,
		     const struct ring *ring, struct attached_event event)
{
	enum target_kind kind = self->request->target->kind;
	bool waits = event.stream && samples_start_later(self);
	uint64_t id;

	attr.enable_on_exec = kind == TARGET_CHILD && !waits;
	attr.disabled = kind == TARGET_CHILD || waits;
	attr.inherit &= kind != TARGET_MACHINE;
	event.fd = event_open(&attr, tid, (int32_t)ring->cpu);
	if (event.fd < 0)
		return errno;
	vec_push(&self->events, event);
	if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0 ||
	    ioctl(event.fd, PERF_EVENT_IOC_ID, &id) < 0)
		return errno;
	intmap_put(&self->event_of_id, id, (uint32_t)self->events.count - 1);
	return 0;
}

static int attach_on_cpu(struct perf_attachment *self, struct thread_job job,
			 const struct ring *ring)
{
	const struct perf_plan *plan = self->plan;
	uint32_t slot =
		(uint32_t)((size_t)(ring - self->rings->of_cpus.items) * plan->streams.count);
	bool needs_tracker = job.duty != DUTY_SAMPLE;

	vec_foreach (stream, &plan->streams) {
		struct attached_event event = { .slot = slot++,
						.stream = stream,
						.is_late = job.is_late };
		struct perf_event_attr attr = stream->attr;

		if (job.duty == DUTY_TRACK || !runs_on(self, stream, ring->cpu))
			continue;
		attr.inherit = job.duty == DUTY_ALL;
		if (needs_tracker && !samples_start_later(self)) {
			perf_plan_add_tracking(plan, &attr);
			needs_tracker = false;
		}

		int cause = add_event(self, attr, job.tid, ring, event);
		if (cause)
			return cause;
	}
	return needs_tracker
		       ? add_event(self, plan->tracker, job.tid, ring, (struct attached_event){ 0 })
		       : 0;
}

/* Without KEEP_CLOCKS_APART, an event that is not inherited protects at least this thread. */
static void keep_clock_apart(struct perf_attachment *self, int32_t tid)
{
	struct perf_event_attr dummy = event_dummy();
	int fd = event_open(&dummy, tid, ANY_CPU);

	if (fd >= 0)
		vec_push(&self->events, (struct attached_event){ .fd = fd });
}

static void close_events_from(struct perf_attachment *self, size_t first)
{
	while (self->events.count > first)
		close(self->events.items[--self->events.count].fd);
}

static bool has_spare_descriptors(const struct perf_attachment *self)
{
	return self->request->target->kind != TARGET_RUNNING || !self->events.count ||
	       vec_last(&self->events).fd < sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS;
}

/* A thread that has ended is no failure. */
static int attach_thread(struct perf_attachment *self, struct thread_job job)
{
	if (!has_spare_descriptors(self))
		return EMFILE;
	self->has_latecomers |= job.is_late && job.duty == DUTY_ALL;
	vec_foreach (ring, &self->rings->of_cpus) {
		int cause = attach_on_cpu(self, job, ring);

		if (cause)
			return cause == ESRCH ? 0 : cause;
	}
	if (job.duty == DUTY_ALL && job.tid != ANY_THREAD &&
	    !(self->plan->streams.items->attr.sample_type & KEEP_CLOCKS_APART))
		keep_clock_apart(self, job.tid);
	return 0;
}

/*
 * The job lacks its thread. Counts the strays: new threads whose birth no event reported, so that
 * their parents had none. Returns 0, or the errno.
 */
static int attach_new_threads(struct perf_attachment *self, uint32_t pid, struct thread_job job,
			      size_t *strays)
{
	id_list tids = { 0 };
	int cause = 0;

	procfs_list_threads(pid, &tids);
	/* The newest first, before it starts yet another. */
	for (size_t i = tids.count; i-- && !cause;) {
		uint32_t tid = tids.items[i];

		if (intmap_get(&self->known_threads, tid) != INTMAP_NONE)
			continue;
		intmap_put(&self->known_threads, tid, 0);
		job.tid = (int32_t)tid;
		cause = attach_thread(self, job);
		self->drain(self->context);
		*strays += intmap_get(&self->seen_born, tid) == INTMAP_NONE;
	}
	vec_deinit(&tids);
	return cause;
}

/*
 * Nothing tells whether a thread that is born meanwhile has inherited all of the events, some or
 * none. So each gets its own, and perf_attach_decode() sorts out those that have two.
 */
static int attach_process(struct perf_attachment *self, uint32_t pid, struct thread_job job)
{
	for (uint64_t deadline_ns = 0;; job.is_late = true) {
		size_t strays = 0;
		int cause = attach_new_threads(self, pid, job, &strays);

		if (cause || !strays)
			return cause;
		if (!deadline_ns)
			deadline_ns = monotonic_ns() + CHASE_NS;
		if (monotonic_ns() > deadline_ns)
			break;
	}
	diag_warn(
		"process %" PRIu32
		" starts threads faster than prec can attach to them, so some may give no samples; start it under prec, or use -a",
		pid);
	return 0;
}

/* Those that were born after the target was listed, and before their parents got events. */
static void attach_new_children(struct perf_attachment *self)
{
	const struct event_sink *sink = &self->request->sink;
	id_list pids = { 0 };

	descendants_list(&self->request->target->pids, (uint32_t)getpid(), &pids);
	self->drain(self->context);
	vec_foreach (pid, &pids) {
		if (intmap_get(&self->seen_born, *pid) != INTMAP_NONE)
			continue;
		attach_process(self, *pid, (struct thread_job){ .is_late = true });
		synthesize_process(*pid, sink->handle, sink->context);
	}
	vec_deinit(&pids);
}

void perf_attach_catch_up(struct perf_attachment *self)
{
	vec_foreach (pid, &self->request->target->pids)
		attach_process(self, *pid, (struct thread_job){ .is_late = true });
	self->has_caught_up = true;
	intmap_deinit(&self->seen_born);
}

static int explain_descriptors(const struct perf_attachment *self, struct error *err)
{
	const struct target *target = self->request->target;
	size_t each = !(self->plan->streams.items->attr.sample_type & KEEP_CLOCKS_APART);
	id_list tids = { 0 };

	vec_foreach (ring, &self->rings->of_cpus) {
		size_t streams = 0;

		vec_foreach (stream, &self->plan->streams)
			streams += runs_on(self, stream, ring->cpu);
		each += streams + (!streams || samples_start_later(self));
	}
	vec_foreach (pid, &target->pids)
		procfs_list_threads(*pid, &tids);

	size_t threads = tids.count + target->tids.count;
	size_t needed = threads * each + (size_t)vec_last(&self->rings->of_cpus).fd +
			2 * (size_t)SPARE_DESCRIPTORS;
	vec_deinit(&tids);
	return error_set(
		err,
		"sampling %zu thread%s on %zu CPUs takes about %zu file descriptors, and the limit is %ld; raise ulimit -Hn, pick %sthreads with -t, or use --sampler ptrace",
		threads, threads == 1 ? "" : "s", self->rings->of_cpus.count, needed,
		sysconf(_SC_OPEN_MAX),
		target->pids.count > target->named_count ? "processes with --no-children or " : "");
}

static int explain(const struct perf_attachment *self, uint32_t pid, int cause, struct error *err)
{
	if (cause == EMFILE && self->request->target->kind == TARGET_RUNNING)
		return explain_descriptors(self, err);
	return perf_denial_explain_target(perf_denial_here(cause), pid, err);
}

/* Any thread can map code for all the others, so the whole process is tracked. */
static int attach_single_threads(struct perf_attachment *self, struct error *err)
{
	const struct target *target = self->request->target;

	vec_foreach (id, &target->tids) {
		struct thread_job job = { .tid = (int32_t)id->tid, .duty = DUTY_SAMPLE };
		int cause = attach_thread(self, job);

		if (cause)
			return explain(self, id->pid, cause, err);
	}

	size_t sampling = self->events.count;
	int cause = 0;
	vec_foreach (id, &target->tids)
		cause = cause ? cause
			      : attach_process(self, id->pid,
					       (struct thread_job){ .duty = DUTY_TRACK });
	if (!cause)
		return 0;
	close_events_from(self, sampling);
	diag_warn(
		"cannot follow the process's other threads (%s), so code that they load from now on will have no names",
		strerror(cause));
	vec_foreach (id, &target->tids)
		attach_thread(self,
			      (struct thread_job){ .tid = (int32_t)id->tid, .duty = DUTY_TRACK });
	return 0;
}

int perf_attach(struct perf_attachment *self, struct error *err)
{
	const struct target *target = self->request->target;

	if (target->kind != TARGET_RUNNING) {
		pid_t pid = target->kind == TARGET_CHILD ? self->request->child->pid : 0;
		int cause =
			attach_thread(self, (struct thread_job){ .tid = pid ? pid : ANY_THREAD });

		return cause ? explain(self, (uint32_t)pid, cause, err) : 0;
	}
	vec_foreach (pid, &target->pids) {
		int cause = attach_process(self, *pid, (struct thread_job){ .duty = DUTY_ALL });

		if (cause && (target_was_named(target, pid) || cause == EMFILE))
			return explain(self, *pid, cause, err);
		if (cause)
			diag_warn("leaving out the child %" PRIu32 ": %s", *pid, strerror(cause));
	}
	if (target->pids.count && !self->request->settings->no_children)
		attach_new_children(self);
	return attach_single_threads(self, err);
}

void perf_attach_enable(const struct perf_attachment *self)
{
	if (!samples_start_later(self))
		return;
	vec_foreach (event, &self->events) {
		if (event->stream && !event->is_redundant)
			ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

uint64_t perf_attach_disable(const struct perf_attachment *self)
{
	uint64_t lost = 0;

	vec_foreach (event, &self->events)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	vec_foreach (event, &self->events) {
		uint64_t count_and_lost[2];

		if (read(event->fd, count_and_lost, sizeof(count_and_lost)) ==
		    sizeof(count_and_lost))
			lost += count_and_lost[1];
	}
	return lost;
}

static uint64_t slot_key(uint32_t tid, uint32_t slot)
{
	return (uint64_t)tid << 32 | slot;
}

/*
 * If two events sample one thread in one slot, the thread that the later one was opened on had
 * inherited the earlier. So have all its descendants, and the later one can go. The sample that
 * shows this is a duplicate of one that was let through.
 */
static bool is_duplicate(struct perf_attachment *self, uint32_t tid, uint32_t index)
{
	struct attached_event *events = self->events.items;
	uint64_t key = slot_key(tid, events[index].slot);
	uint32_t other = intmap_get(&self->event_of_slot, key);

	if (events[index].is_redundant)
		return true;
	if (other == index)
		return false;

	struct attached_event *later = NULL;
	if (other != INTMAP_NONE && !events[other].is_redundant)
		later = &events[other > index ? other : index];
	if (!later || !later->is_late) {
		intmap_put(&self->event_of_slot, key, index);
		return false;
	}
	intmap_put(&self->event_of_slot, key, other < index ? other : index);
	later->is_redundant = true;
	ioctl(later->fd, PERF_EVENT_IOC_DISABLE, 0);
	return true;
}

/* A thread's id can pass to another, which events of other descent sample. */
static void forget_slots(struct perf_attachment *self, const struct event *event)
{
	if (event->kind == EVENT_LOST) {
		intmap_deinit(&self->event_of_slot);
	} else if (event->kind == EVENT_EXIT || event->kind == EVENT_FORK) {
		for (uint32_t slot = 0; slot < slot_count(self); slot++)
			intmap_remove(&self->event_of_slot, slot_key(event->tid, slot));
	}
}

static uint32_t event_of(const struct perf_attachment *self, struct str sample)
{
	return intmap_get(&self->event_of_id,
			  perf_record_id(&self->plan->streams.items->layout, sample));
}

bool perf_attach_has_event_of(const struct perf_attachment *self, struct str sample)
{
	return event_of(self, sample) != INTMAP_NONE;
}

int perf_attach_decode(struct perf_attachment *self, struct str record, struct event *ret,
		       struct error *err)
{
	const struct perf_layout *any = &self->plan->streams.items->layout;

	if (perf_record_header(record, false).type != PERF_RECORD_SAMPLE) {
		int status = perf_record_decode(any, record, ret, err);

		if (status == 0 && ret->kind == EVENT_FORK && !self->has_caught_up)
			intmap_put(&self->seen_born, ret->tid, 0);
		if (status == 0 && self->has_latecomers)
			forget_slots(self, ret);
		return status;
	}

	uint32_t index = event_of(self, record);
	if (index == INTMAP_NONE)
		return error_set(err,
				 "the kernel gave a sample of an event that prec did not open");
	if (perf_record_decode(&self->events.items[index].stream->layout, record, ret, err) < 0)
		return -1;
	if (self->has_latecomers && is_duplicate(self, ret->tid, index))
		ret->kind = EVENT_IGNORED;
	return 0;
}
