/* --wall and --off-cpu: a sampler that adds blocked threads to what a CPU sampler sees. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/profile/meta.h"
#include "record/os/procfs.h"
#include "record/perf/event_open.h"
#include "record/samplers/offcpu/thread_list.h"
#include "record/samplers/sampler.h"

#define INTERVAL_MIN_NS (100 * NS_PER_US)
/* Rounds are spaced so that looking takes about a tenth of one CPU at most. */
#define PAUSE_PER_WORK_NS (30 * NS_PER_US)
#define NEVER_DUE_NS (NS_PER_S * 60 * 60 * 24)

struct waits {
	const struct sampling *request;
	struct settings cpu_settings;
	struct sampling cpu_request;
	const struct sampler *cpu;
	void *cpu_state;

	struct thread_list list;
	int epoll_fd, timer_fd;
	uint64_t period_ns;
	uint64_t due_ns; /* of the next round; 0 while not sampling */
	bool starts_at_exec;
	unsigned short seed[3];
};

static bool is_asked_for(const struct settings *settings)
{
	return settings->time != TIME_ON_CPU;
}

static int check_settings(const struct settings *settings, struct error *err)
{
	const char *flag = settings->time == TIME_WALL ? "--wall" : "--off-cpu";

	if (settings->time == TIME_ON_CPU)
		return 0;
	if (settings->events.count || settings->period)
		return error_set(err, "%s weighs by time, and %s by events; give one", flag,
				 settings->events.count ? "-e" : "-c");
	if (settings->call_graph == CALL_GRAPH_LBR)
		return error_set(
			err,
			"a blocked thread has no branch records, so %s cannot go with --call-graph lbr",
			flag);
	if (settings->cpus.count)
		return error_set(err, "a blocked thread is on no CPU, so %s cannot go with -C",
				 flag);
	if (settings->all_processes)
		return error_set(
			err,
			"with -a, %s would show little but idle threads; name the processes with -p, as in -p \"$(pgrep nginx)\"",
			flag);
	return 0;
}

static bool wants_cpu_time(const struct waits *self)
{
	return self->request->settings->time == TIME_WALL;
}

/* Running and blocked time go by one name, so that they add up in one graph. */
static const char *event_name(const struct waits *self)
{
	if (!wants_cpu_time(self))
		return EVENT_OFF_CPU;
	return self->request->origin->user_only ? EVENT_WALL_CLOCK ":u" : EVENT_WALL_CLOCK;
}

static const struct event_type *add_type(void *state, struct event_type type)
{
	const struct waits *self = state;
	const struct event_sink *sink = &self->request->sink;

	type.name = event_name(self);
	return sink->add_type(sink->context, type);
}

/* Polls come at random times, so as not to keep step with the program or with the CPU's timer. */
static void plan_round(struct waits *self)
{
	struct watch_context *context = &self->list.context;
	uint64_t pause_ns = context->work * PAUSE_PER_WORK_NS;

	context->work = 0;
	/* Smoothed, or the time until the next poll would depend on what this one saw. */
	context->interval_ns = (3 * context->interval_ns +
				(pause_ns > self->period_ns ? pause_ns : self->period_ns)) /
			       4;
	self->due_ns = monotonic_ns() +
		       (uint64_t)((0.5 + erand48(self->seed)) * (double)context->interval_ns);

	struct itimerspec timer = { .it_value = { (time_t)(self->due_ns / NS_PER_S),
						  (long)(self->due_ns % NS_PER_S) } };
	timerfd_settime(self->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static void after_exec(struct waits *self, const struct event *event)
{
	struct watch_context *context = &self->list.context;

	/* The tracer tells of it late, when a wait of the new program may have been seen already.
	 */
	if (context->reports_maps_late) {
		mappings_forget(&context->mappings, event->pid);
		mappings_refresh(&context->mappings, event->pid, event->tid, &context->sink, NULL);
	}
	if (self->starts_at_exec)
		thread_list_start_at_exec(&self->list, event->time_ns);
	self->starts_at_exec = false;
}

static void on_event(void *state, const struct event *event)
{
	struct waits *self = state;
	const struct event_sink *sink = &self->request->sink;

	if ((event->kind == EVENT_MAP || event->kind == EVENT_COMM) &&
	    event->time_ns > self->list.context.changed_ns)
		self->list.context.changed_ns = event->time_ns;
	thread_list_note(&self->list, event);
	if (event->kind != EVENT_SAMPLE || wants_cpu_time(self))
		sink->handle(sink->context, event);
	if (event->kind == EVENT_MAP && event->map.identity.inode)
		mappings_forget(&self->list.context.mappings, event->pid);
	if (event->kind == EVENT_COMM && event->comm.is_exec)
		after_exec(self, event);
}

static int open_cpu_sampler(struct waits *self, struct error *err)
{
	self->cpu_settings = *self->request->settings;
	self->cpu_settings.time = TIME_ON_CPU;
	/* It is then needed only to tell of threads and mappings. */
	if (!wants_cpu_time(self)) {
		self->cpu_settings.frequency = 0;
		self->cpu_settings.period = NEVER_DUE_NS;
		self->cpu_settings.call_graph = CALL_GRAPH_NONE;
		self->cpu_settings.window = 0;
		self->cpu_settings.deep = false;
		self->cpu_settings.interpreter = NULL;
	}
	self->cpu_request = *self->request;
	self->cpu_request.settings = &self->cpu_settings;
	self->cpu_request.sink = (struct event_sink){ self, add_type, on_event };

	const struct sampler *cpu;
	self->cpu_state = sampler_open_best(&self->cpu_request, &cpu, err);
	self->cpu = cpu;
	return self->cpu_state ? 0 : -1;
}

static int add_targets(struct waits *self, struct error *err)
{
	const struct target *target = self->request->target;

	if (target->kind == TARGET_CHILD)
		return thread_list_add_process(&self->list, (uint32_t)self->request->child->pid,
					       err);
	vec_foreach (pid, &target->pids) {
		if (thread_list_add_process(&self->list, *pid, err) < 0 &&
		    target_was_named(target, pid))
			return -1;
	}
	vec_foreach (id, &target->tids) {
		if (thread_list_add_thread(&self->list, *id, err) < 0)
			return -1;
	}
	return 0;
}

static int open_timer(struct waits *self, struct error *err)
{
	struct epoll_event readable = { .events = EPOLLIN };
	int cpu_fd = self->cpu->wake_fd(self->cpu_state);

	self->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	self->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (self->epoll_fd < 0 || self->timer_fd < 0 ||
	    epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, self->timer_fd, &readable) < 0 ||
	    (cpu_fd >= 0 && epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, cpu_fd, &readable) < 0))
		return error_set(err, "cannot make a timer: %s", strerror(errno));
	return 0;
}

/* The threads' files get half of those that the CPU sampler has left. The others are for binaries.
 */
static void share_descriptors(void)
{
	id_list open_fds = { 0 };

	event_raise_own_limit(RLIMIT_NOFILE);
	procfs_list_descriptors(&open_fds);
	thread_stat_keep_files_below(sysconf(_SC_OPEN_MAX) / 2 + (long)open_fds.count / 2);
	vec_deinit(&open_fds);
}

static void choose_period(struct waits *self)
{
	uint32_t hz = self->request->settings->frequency;

	self->period_ns = NS_PER_S / (hz ? hz : DEFAULT_FREQUENCY);
	if (self->period_ns < INTERVAL_MIN_NS)
		self->period_ns = INTERVAL_MIN_NS;
	self->list.context.interval_ns = self->period_ns;
}

static void find_kernel_symbols(struct watch_context *context)
{
	struct buf own_stack = procfs_read("/proc/self/stack");

	context->sees_kernel = own_stack.len;
	if (context->sees_kernel)
		context->kernel.kallsyms = procfs_read("/proc/kallsyms");
	buf_deinit(&own_stack);
}

/* Without the frame pointer there is no chain to follow, so --call-graph fp unwinds them too. */
static void choose_stacks(struct waits *self)
{
	const struct settings *settings = self->request->settings;
	struct watch_context *context = &self->list.context;
	bool has_stacks = settings->call_graph != CALL_GRAPH_NONE;

	context->arch = has_stacks ? arch_native() : NULL;
	context->window = settings->window ? settings->window : WINDOW_MAX;
	context->is_deep = settings->deep || (settings->interpreter && !settings->window);
	call_reader_init(&context->call_reader, settings);
	context->has_own_stops = self->request->origin->stops_threads;
	context->reports_maps_late = self->request->origin->reports_maps_late;
	context->sink = self->request->sink;
	context->type =
		add_type(self, (struct event_type){ .has_period = true,
						    .is_off_cpu = true,
						    .call_graph = has_stacks ? CALL_GRAPH_DWARF
									     : CALL_GRAPH_NONE,
						    .chain_depth = UINT32_MAX });
	if (has_stacks)
		find_kernel_symbols(context);
}

static void describe_origin(const struct waits *self)
{
	struct origin *origin = self->request->origin;

	origin->time = self->request->settings->time;
	origin->event = event_name(self);
	origin->could_be_deep &= !self->request->settings->deep;
	if (!wants_cpu_time(self)) {
		origin->user_only = false;
		origin->period_ns = self->period_ns;
	}
	if (!origin->window)
		origin->window = (uint32_t)self->list.context.window;
}

static void waits_close(void *state)
{
	struct waits *self = state;

	if (self->cpu_state)
		self->cpu->close(self->cpu_state);
	if (self->epoll_fd >= 0)
		close(self->epoll_fd);
	if (self->timer_fd >= 0)
		close(self->timer_fd);
	thread_list_deinit(&self->list);
	free(self);
}

static void *waits_open(const struct sampling *request, struct error *err)
{
	struct waits *self = xmalloc(sizeof(*self));

	*self = (struct waits){ .request = request,
				.list.target = request->target,
				.epoll_fd = -1,
				.timer_fd = -1,
				.starts_at_exec = sampling_starts_at_exec(request) };
	if (add_targets(self, err) < 0 || open_cpu_sampler(self, err) < 0 ||
	    open_timer(self, err) < 0) {
		waits_close(self);
		return NULL;
	}
	share_descriptors();
	choose_period(self);
	choose_stacks(self);
	describe_origin(self);
	/* Rounds bring drains, and so the news of the exec. */
	if (self->starts_at_exec)
		plan_round(self);
	return self;
}

static int waits_start(void *state, struct error *err)
{
	struct waits *self = state;

	if (self->cpu->start(self->cpu_state, err) < 0 ||
	    self->cpu->drain(self->cpu_state, err) < 0)
		return -1;
	thread_list_start(&self->list);
	plan_round(self);
	return 0;
}

static int waits_wake_fd(void *state)
{
	return ((struct waits *)state)->epoll_fd;
}

/* A wait is sent a round after it was seen at the earliest, and so after its process's mappings. */
static int waits_drain(void *state, struct error *err)
{
	struct waits *self = state;
	int status = self->cpu->drain(self->cpu_state, err);

	if (status)
		return status;
	if (self->due_ns && monotonic_ns() >= self->due_ns) {
		thread_list_poll(&self->list, false);
		plan_round(self);
	}
	return 0;
}

static int waits_stop(void *state, struct error *err)
{
	struct waits *self = state;
	struct origin *origin = self->request->origin;
	struct error later;

	self->list.context.end_ns = monotonic_ns();

	int status = self->cpu->drain(self->cpu_state, err);
	thread_list_poll(&self->list, true);
	if (self->cpu->stop(self->cpu_state, status < 0 ? &later : err) < 0)
		status = -1;
	thread_list_finish(&self->list);
	origin->runnable_ns = self->list.context.runnable_ns;
	origin->unseen_wait_ns = self->list.context.unseen_ns;
	return status;
}

const struct sampler sampler_offcpu = {
	.name = "offcpu",
	.is_asked_for = is_asked_for,
	.check_settings = check_settings,
	.open = waits_open,
	.close = waits_close,
	.start = waits_start,
	.wake_fd = waits_wake_fd,
	.drain = waits_drain,
	.stop = waits_stop,
};
