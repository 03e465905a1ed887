/* Samples through perf_event_open, with one ring for each CPU. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "record/os/procfs.h"
#include "record/perf/perf_denial.h"
#include "record/samplers/perf/perf_attach.h"
#include "record/samplers/perf/perf_boost.h"
#include "record/samplers/perf/perf_exits.h"
#include "record/target/synthesize.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* A ring should ride out this long a stall, within these bounds. */
#define RING_SLACK_MS 128
#define RING_SIZE_MIN (64 * KIB)
#define RING_SIZE_FLOOR (512 * KIB)
#define RING_SIZE_FOR_FULL_WINDOW (2 * MIB)
#define ALL_RINGS_SIZE_MAX (128 * MIB)
#define SAMPLES_PER_RING_MIN 32
/* A sample without its stack copy. */
#define SAMPLE_OVERHEAD 512
/* Waking often fills stack holes, and opens short-lived files, in time. */
#define WAKEUPS_PER_SECOND 200
/* A rest fills only so much of a ring, and leaves the remainder for stalls. */
#define RESTS_PER_RING 5
/* By then, a clone() that was under way when the events were opened or enabled has returned. */
#define SETTLE_NS (20 * NS_PER_MS)

extern const struct sampler sampler_perf;

struct perf_sampler {
	struct sampling request;
	struct perf_plan plan;
	struct rings rings;
	struct perf_attachment attachment;
	struct perf_exits exits;
	struct perf_boost boost;
	bool follows_exits; /* and so uses those two */
	int epoll_fd;
	bool is_started;
	uint64_t catch_up_ns, enable_again_ns;
	uint64_t reported_lost;
};

static uint32_t window_of(const struct perf_plan *plan)
{
	return plan->streams.count ? plan->streams.items->attr.sample_stack_user : 0;
}

static size_t wanted_ring_size(const struct perf_plan *plan, long cpu_count)
{
	uint64_t samples = RING_SLACK_MS * plan->samples_per_second / 1000;
	uint64_t bytes = (samples > SAMPLES_PER_RING_MIN ? samples : SAMPLES_PER_RING_MIN) *
			 (window_of(plan) ? window_of(plan) : SAMPLE_OVERHEAD);
	size_t size = RING_SIZE_FLOOR;

	while (size < bytes &&
	       (size < RING_SIZE_FOR_FULL_WINDOW || 2 * size * cpu_count <= ALL_RINGS_SIZE_MAX))
		size *= 2;
	return size;
}

/* Returns the attributes of the event that a ring belongs to. */
static struct perf_event_attr fit_to_ring(struct perf_plan *plan, const struct settings *settings,
					  size_t ring_size)
{
	struct perf_event_attr owner = event_dummy();

	vec_foreach (stream, &plan->streams) {
		if (stream->attr.sample_stack_user && !settings->window &&
		    ring_size < RING_SIZE_FOR_FULL_WINDOW)
			stream->attr.sample_stack_user =
				(uint32_t)(ring_size / SAMPLES_PER_RING_MIN);
	}

	uint64_t samples = 1 + plan->samples_per_second / WAKEUPS_PER_SECOND;
	uint64_t bytes = samples * (window_of(plan) + SAMPLE_OVERHEAD);
	owner.watermark = 1;
	owner.wakeup_watermark = (uint32_t)(bytes < ring_size / 8 ? bytes : ring_size / 8);
	owner.use_clockid = 1;
	owner.clockid = plan->tracker.clockid;
	return owner;
}

/*
 * The rings belong to events on prec itself, which outlast any of the target's threads. Returns 1,
 * or 0 if they are too large to map, or -1.
 */
static int open_rings(struct perf_sampler *self, long cpu_count, size_t ring_size,
		      struct error *err)
{
	struct perf_event_attr owner = fit_to_ring(&self->plan, self->request.settings, ring_size);

	for (int32_t cpu = 0; cpu < cpu_count; cpu++) {
		int fd = event_open(&owner, OWN_THREAD, cpu);

		/* A CPU that is offline. */
		if (fd < 0 && errno == ENODEV && (self->rings.of_cpus.count || cpu + 1 < cpu_count))
			continue;
		if (fd < 0)
			return perf_denial_explain(perf_denial_here(errno), err);
		if (rings_add(&self->rings.of_cpus, fd, (uint32_t)cpu, ring_size) == 0)
			continue;
		if (errno != EPERM && errno != ENOMEM)
			return error_set(err, "cannot map a buffer for samples: %s",
					 strerror(errno));
		rings_deinit(&self->rings);
		return 0;
	}
	return 1;
}

static int open_largest_rings(struct perf_sampler *self, struct error *err)
{
	long cpu_count = procfs_possible_cpus();

	/* Rings count as locked memory. */
	event_raise_own_limit(RLIMIT_MEMLOCK);
	event_raise_own_limit(RLIMIT_NOFILE);
	for (size_t size = wanted_ring_size(&self->plan, cpu_count);
	     size >= RING_SIZE_MIN && size > 2 * (size_t)self->request.settings->window;
	     size /= 2) {
		int status = open_rings(self, cpu_count, size, err);

		if (status)
			return status;
		self->request.origin->ring_was_limited = true;
	}
	return error_set(
		err,
		"too little locked memory is left for the sample buffers; raise ulimit -l or kernel.perf_event_mlock_kb, or end other profilers");
}

static int watch_rings(struct perf_sampler *self, struct error *err)
{
	int status = self->epoll_fd = epoll_create1(EPOLL_CLOEXEC);

	vec_foreach (ring, &self->rings.of_cpus) {
		if (status >= 0)
			status = epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, ring->fd,
					   &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	}
	return status < 0 ? error_set(err, "cannot wait for samples: %s", strerror(errno)) : 0;
}

static bool is_wanted(const struct perf_sampler *self, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE || event->kind == EVENT_THROTTLE)
		return self->is_started;
	/* The tasks outside prec's pid namespace all have the id 0, and cannot be told apart. */
	return event->kind == EVENT_LOST || (event->kind != EVENT_IGNORED && event->pid);
}

/* Of the idle task, or of one outside prec's pid namespace, whose mappings are unknown. */
static void keep_kernel_part(struct event *event)
{
	/* An interrupt between two threads can pair the idle one with another's process. */
	event->pid = 0;
	event->sample.regs.known = 0;
	if (!event->sample.in_kernel) {
		event->sample.ip = 0;
		event->sample.chain.len = 0;
	}
}

static int decode(struct perf_sampler *self, struct str record, struct event *ret,
		  struct error *err)
{
	uint64_t period_ns =
		self->boost.period_ns ? self->boost.period_ns : self->boost.plain_period_ns;

	if (self->follows_exits && perf_exits_decode(&self->exits, record, period_ns, ret))
		return 0;
	if (self->follows_exits && perf_record_header(record, false).type == PERF_RECORD_SAMPLE &&
	    !perf_attach_has_event_of(&self->attachment, record))
		return perf_boost_decode(&self->boost, record, ret, err);
	return perf_attach_decode(&self->attachment, record, ret, err);
}

static int pass_on(void *state, struct str record, struct error *err)
{
	struct perf_sampler *self = state;
	const struct event_sink *sink = &self->request.sink;
	struct event event;

	if (decode(self, record, &event, err) < 0)
		return -1;
	if (self->follows_exits) {
		perf_exits_note(&self->exits, &event);
		perf_boost_note(&self->boost, &event);
	}
	if (event.kind == EVENT_LOST)
		self->reported_lost += event.lost;
	if (event.kind == EVENT_SAMPLE && event.tid == 0)
		keep_kernel_part(&event);
	if (is_wanted(self, &event))
		sink->handle(sink->context, &event);
	return 0;
}

static int drain_rings(struct perf_sampler *self, struct error *err)
{
	return rings_drain_records(&self->rings, &self->plan.streams.items->layout, pass_on, self,
				   err);
}

/* A record that cannot be read stays in its ring, and fails the next drain too. */
static void drain_while_attaching(void *state)
{
	struct error ignored;

	drain_rings(state, &ignored);
}

static void perf_close(void *state)
{
	struct perf_sampler *self = state;

	if (self->epoll_fd >= 0)
		close(self->epoll_fd);
	perf_boost_deinit(&self->boost);
	perf_exits_deinit(&self->exits);
	perf_attach_deinit(&self->attachment);
	rings_deinit(&self->rings);
	perf_plan_deinit(&self->plan);
	free(self);
}

static int make_plan(struct perf_sampler *self, struct error *err)
{
	struct catalog catalog = { 0 };

	if (self->request.settings->events.count)
		catalog_init(&catalog);

	int status = perf_plan_init(&self->plan, &self->request, &catalog, err);
	catalog_deinit(&catalog);
	return status;
}

/* Under -t, the threads that the target starts are not sampled. */
static void follow_exits(struct perf_sampler *self)
{
	const struct sampling *request = &self->request;

	self->follows_exits = sampling_counts_cpu_time(request) && !request->target->tids.count;
	if (!self->follows_exits)
		return;
	self->boost.plain_period_ns = request->origin->period_ns;
	if (request->target->kind == TARGET_CHILD)
		perf_exits_cover(&self->exits, (uint32_t)request->child->pid);
	for (size_t i = 0; i < request->target->named_count; i++)
		perf_exits_cover(&self->exits, request->target->pids.items[i]);
}

static int prepare(struct perf_sampler *self, struct error *err)
{
	const struct sampling *request = &self->request;

	if (make_plan(self, err) < 0 || open_largest_rings(self, err) < 0 ||
	    watch_rings(self, err) < 0)
		return -1;
	request->origin->sampler = sampler_perf.name;
	perf_plan_announce(&self->plan, request);
	/*
	 * Before, for the processes that the target forks meanwhile, which start with a copy of its
	 * mappings; and after, for what it mapped before it was tracked.
	 */
	if (request->target->kind == TARGET_RUNNING)
		synthesize_target(request->target, request->sink.handle, request->sink.context);
	if (perf_attach(&self->attachment, err) < 0)
		return -1;
	synthesize_target(request->target, request->sink.handle, request->sink.context);
	self->catch_up_ns = monotonic_ns() + SETTLE_NS;
	self->is_started = sampling_starts_at_exec(request);
	if (self->is_started)
		follow_exits(self);
	return 0;
}

static void *perf_open(const struct sampling *request, struct error *err)
{
	struct perf_sampler *self = xmalloc(sizeof(*self));

	*self = (struct perf_sampler){
		.request = *request,
		.attachment = { .request = &self->request,
				.plan = &self->plan,
				.rings = &self->rings,
				.drain = drain_while_attaching,
				.context = self },
		.exits = { .plan = &self->plan, .rings = &self->rings },
		.boost = { .plan = &self->plan, .rings = &self->rings },
		.epoll_fd = -1,
		.enable_again_ns = NEVER,
	};
	if (prepare(self, err) == 0)
		return self;
	perf_close(self);
	return NULL;
}

static int perf_start(void *state, struct error *err)
{
	struct perf_sampler *self = state;

	if (drain_rings(self, err) < 0)
		return -1;
	self->is_started = true;
	follow_exits(self);
	perf_attach_enable(&self->attachment);
	self->enable_again_ns = monotonic_ns() + SETTLE_NS;
	return 0;
}

static int perf_wake_fd(void *state)
{
	return ((struct perf_sampler *)state)->epoll_fd;
}

/* Only a clock's samples are sure not to come in bursts. */
static uint64_t perf_rest_ns(void *state)
{
	const struct perf_sampler *self = state;
	uint64_t samples =
		self->rings.of_cpus.items->size / (window_of(&self->plan) + SAMPLE_OVERHEAD);
	uint64_t rest_ns = samples * self->request.origin->period_ns / RESTS_PER_RING;

	return rest_ns > NS_PER_S / WAKEUPS_PER_SECOND ? rest_ns : 0;
}

/* Makes up for the threads that were half born when their parents got or enabled the events. */
static void settle(struct perf_sampler *self)
{
	uint64_t now = monotonic_ns();
	bool must_catch_up = now >= self->catch_up_ns;

	if (must_catch_up) {
		perf_attach_catch_up(&self->attachment);
		self->catch_up_ns = NEVER;
	}
	if (self->is_started && (must_catch_up || now >= self->enable_again_ns))
		perf_attach_enable(&self->attachment);
	if (now >= self->enable_again_ns)
		self->enable_again_ns = NEVER;
}

static int perf_drain(void *state, struct error *err)
{
	struct perf_sampler *self = state;
	struct epoll_event woken[64];

	while (epoll_wait(self->epoll_fd, woken, ARRAY_LEN(woken), 0) == ARRAY_LEN(woken))
		continue;
	settle(self);
	if (drain_rings(self, err) < 0)
		return -1;
	perf_exits_catch_up(&self->exits);
	perf_boost_update(&self->boost, monotonic_ns());
	return 0;
}

static int perf_stop(void *state, struct error *err)
{
	struct perf_sampler *self = state;
	const struct event_sink *sink = &self->request.sink;
	uint64_t lost = perf_attach_disable(&self->attachment);

	perf_boost_deinit(&self->boost);
	if (drain_rings(self, err) < 0)
		return -1;
	/* A loss is reported with the next record that fits, and at the end there is none. */
	if (lost > self->reported_lost)
		sink->handle(sink->context, &(struct event){ .kind = EVENT_LOST,
							     .lost = lost - self->reported_lost });
	return 0;
}

static bool is_denied(struct error *reason)
{
	int cause = perf_denial_probe();

	if (!cause || cause == EMFILE || cause == ENFILE || cause == ENOMEM)
		return false;
	perf_denial_explain(perf_denial_here(cause), reason);
	return true;
}

const struct sampler sampler_perf = {
	.name = "perf",
	.is_general = true,
	.is_denied = is_denied,
	.open = perf_open,
	.close = perf_close,
	.start = perf_start,
	.wake_fd = perf_wake_fd,
	.rest_ns = perf_rest_ns,
	.drain = perf_drain,
	.stop = perf_stop,
};
