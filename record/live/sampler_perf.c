/* Samples through perf_event_open: one inherited event, and one ring, for each CPU. */
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/diag.h"
#include "record/live/perf_denial.h"
#include "record/live/ring.h"
#include "record/live/sampler.h"
#include "record/procfs.h"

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
/* The timer behind cpu-clock fires at most every 10 microseconds. */
#define TIMER_FREQUENCY_MAX 100000

/* PERF_FORMAT_LOST, which came with Linux 6.0. */
#define FORMAT_LOST (1U << 4)
/*
 * Switching from a thread to its child, the kernel saves work by swapping their events. The part of
 * a period that the parent had run then dies with the child, and a thread that starts many short
 * ones loses most of its samples. Reading the counter in each sample prevents the swap; Linux
 * allows that for inherited events since 6.12.
 */
#define KEEP_CLOCKS_APART PERF_SAMPLE_READ

struct perf_sampler {
	struct perf_event_attr attr;
	struct perf_layout layout;
	struct rings rings;
	int epoll_fd, dummy_fd;
	struct event_sink sink;
	uint64_t reported_lost;
};

static int choose_rate(const struct settings *settings, struct origin *origin, struct error *err)
{
	long limit = procfs_kernel_setting("perf_event_max_sample_rate", TIMER_FREQUENCY_MAX);
	uint32_t hz = settings->frequency ? settings->frequency : DEFAULT_FREQUENCY;

	if (limit < 1 || limit > TIMER_FREQUENCY_MAX)
		limit = TIMER_FREQUENCY_MAX;
	if (hz > limit && settings->frequency && hz != FREQUENCY_MAX)
		return error_set(
			err,
			"-F %" PRIu32
			" is above this kernel's limit of %ld Hz (kernel.perf_event_max_sample_rate); use -F %ld or less",
			hz, limit, limit);
	if (hz > limit && !settings->frequency)
		diag_warn(
			"sampling at %ld Hz, the most that kernel.perf_event_max_sample_rate allows",
			limit);
	origin->period_ns = NS_PER_S / (hz > limit ? (uint64_t)limit : hz);
	return 0;
}

static int choose_chain_depth(const struct settings *settings, struct origin *origin,
			      struct error *err)
{
	long limit = procfs_kernel_setting("perf_event_max_stack", DEFAULT_CHAIN_DEPTH);

	if (limit > UINT16_MAX)
		limit = UINT16_MAX;
	if (settings->chain_depth > limit)
		return error_set(
			err,
			"this kernel follows at most %ld frame pointers; ask for fewer, or raise kernel.perf_event_max_stack",
			limit);
	origin->chain_depth = settings->chain_depth ? settings->chain_depth : (uint32_t)limit;
	return 0;
}

static struct perf_event_attr describe_event(const struct settings *settings,
					     const struct origin *origin, const struct arch *arch)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = origin->period_ns,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | KEEP_CLOCKS_APART,
		.read_format = FORMAT_LOST,
		.disabled = 1,
		.enable_on_exec = 1,
		.inherit = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.sample_id_all = 1,
		.watermark = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (settings->call_graph != CALL_GRAPH_NONE) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.sample_max_stack = (uint16_t)origin->chain_depth;
	}
	if (settings->call_graph == CALL_GRAPH_DWARF) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = arch->perf_reg_mask;
		attr.sample_stack_user = settings->window ? settings->window : WINDOW_MAX;
		attr.exclude_callchain_user = 1;
	}
	return attr;
}

/* Gives up one thing that this kernel or this user may not have. False if nothing is left. */
static bool ask_for_less(struct perf_event_attr *attr, int cause)
{
	if (cause == EINVAL && (attr->sample_type & KEEP_CLOCKS_APART)) {
		attr->sample_type &= ~(uint64_t)KEEP_CLOCKS_APART;
	} else if (cause == EINVAL && attr->read_format) {
		attr->read_format = 0;
	} else if (cause == EINVAL && attr->build_id) {
		attr->build_id = 0;
	} else if ((cause == EACCES || cause == EPERM) && !attr->exclude_kernel) {
		attr->exclude_kernel = 1;
		attr->exclude_callchain_kernel = 1;
	} else {
		return false;
	}
	return true;
}

static int open_event(struct perf_event_attr *attr, uint32_t pid, long cpu)
{
	long fd;

	do
		fd = syscall(SYS_perf_event_open, attr, (pid_t)pid, (int)cpu, -1,
			     PERF_FLAG_FD_CLOEXEC);
	while (fd < 0 && ask_for_less(attr, errno));
	return (int)fd;
}

static size_t wanted_ring_size(const struct perf_event_attr *attr, long cpu_count)
{
	uint64_t samples = RING_SLACK_MS * NS_PER_MS / attr->sample_period;
	uint64_t bytes = (samples > SAMPLES_PER_RING_MIN ? samples : SAMPLES_PER_RING_MIN) *
			 (attr->sample_stack_user ? attr->sample_stack_user : SAMPLE_OVERHEAD);
	size_t size = RING_SIZE_FLOOR;

	while (size < bytes &&
	       (size < RING_SIZE_FOR_FULL_WINDOW || 2 * size * cpu_count <= ALL_RINGS_SIZE_MAX))
		size *= 2;
	return size;
}

static void fit_to_ring(struct perf_event_attr *attr, const struct settings *settings,
			size_t ring_size)
{
	if (attr->sample_stack_user && !settings->window && ring_size < RING_SIZE_FOR_FULL_WINDOW)
		attr->sample_stack_user = (uint32_t)(ring_size / SAMPLES_PER_RING_MIN);

	uint64_t samples = 1 + NS_PER_S / WAKEUPS_PER_SECOND / attr->sample_period;
	uint64_t bytes = samples * (attr->sample_stack_user + SAMPLE_OVERHEAD);
	attr->wakeup_watermark = (uint32_t)(bytes < ring_size / 8 ? bytes : ring_size / 8);
}

/* Returns 1, or 0 if the rings are too large to map, or -1. */
static int open_rings(struct perf_sampler *self, uint32_t pid, long cpu_count, size_t ring_size,
		      struct error *err)
{
	for (long cpu = 0; cpu < cpu_count; cpu++) {
		int fd = open_event(&self->attr, pid, cpu);

		/* A CPU that is offline. */
		if (fd < 0 && errno == ENODEV && (self->rings.all.count || cpu + 1 < cpu_count))
			continue;
		if (fd < 0)
			return perf_denial_explain(perf_denial_here(errno), err);
		if (rings_add(&self->rings, fd, ring_size) == 0)
			continue;
		if (errno != EPERM && errno != ENOMEM)
			return error_set(err, "cannot map a buffer for samples: %s",
					 strerror(errno));
		rings_deinit(&self->rings);
		return 0;
	}
	return 1;
}

/* Rings count as locked memory, and there is a descriptor for each. The program has its own limits.
 */
static void raise_own_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

static int open_largest_rings(struct perf_sampler *self, const struct settings *settings,
			      uint32_t pid, struct origin *origin, struct error *err)
{
	long cpu_count = sysconf(_SC_NPROCESSORS_CONF);

	raise_own_limit(RLIMIT_MEMLOCK);
	raise_own_limit(RLIMIT_NOFILE);
	for (size_t size = wanted_ring_size(&self->attr, cpu_count);
	     size >= RING_SIZE_MIN && size > 2 * (size_t)settings->window; size /= 2) {
		fit_to_ring(&self->attr, settings, size);

		int status = open_rings(self, pid, cpu_count, size, err);
		if (status)
			return status;
		origin->ring_was_limited = true;
	}
	return error_set(
		err,
		"too little locked memory is left for the sample buffers; raise ulimit -l or kernel.perf_event_mlock_kb, or end other profilers");
}

static int watch_rings(struct perf_sampler *self, struct error *err)
{
	int status = self->epoll_fd = epoll_create1(EPOLL_CLOEXEC);

	/* Edge-triggered, because an event whose threads are gone reports a hang-up for ever. */
	vec_foreach (ring, &self->rings.all) {
		if (status >= 0)
			status = epoll_ctl(self->epoll_fd, EPOLL_CTL_ADD, ring->fd,
					   &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	}
	return status < 0 ? error_set(err, "cannot wait for samples: %s", strerror(errno)) : 0;
}

/* On older kernels, an event that children do not inherit protects at least the first thread. */
static int open_dummy(uint32_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};

	return open_event(&attr, pid, -1);
}

static void perf_close(void *state)
{
	struct perf_sampler *self = state;

	if (self->epoll_fd >= 0)
		close(self->epoll_fd);
	if (self->dummy_fd >= 0)
		close(self->dummy_fd);
	rings_deinit(&self->rings);
	free(self);
}

static void *perf_open(const struct sampling *request, struct error *err)
{
	const struct settings *settings = request->settings;
	struct origin *origin = request->origin;
	uint32_t pid = (uint32_t)request->child->pid;
	const struct arch *arch = arch_native();

	origin->sampler = sampler_perf.name;
	origin->event = "cpu-clock";
	origin->elf_machine = arch ? arch->elf_machine : 0;
	if (settings->call_graph == CALL_GRAPH_DWARF && !arch) {
		error_format(err, "stacks of this CPU cannot be unwound; use --call-graph fp");
		return NULL;
	}
	if (choose_rate(settings, origin, err) < 0 || choose_chain_depth(settings, origin, err) < 0)
		return NULL;

	struct perf_sampler *self = xmalloc(sizeof(*self));
	*self = (struct perf_sampler){ .attr = describe_event(settings, origin, arch),
				       .epoll_fd = -1,
				       .dummy_fd = -1,
				       .sink = request->sink };
	if (open_largest_rings(self, settings, pid, origin, err) < 0 ||
	    watch_rings(self, err) < 0) {
		perf_close(self);
		return NULL;
	}
	if (!(self->attr.sample_type & KEEP_CLOCKS_APART))
		self->dummy_fd = open_dummy(pid);
	origin->user_only = self->attr.exclude_kernel;
	origin->window = self->attr.sample_stack_user;

	struct event_type type = {
		.name = origin->user_only ? "cpu-clock:u" : "cpu-clock",
		.has_period = true,
		.call_graph = settings->call_graph,
		.chain_depth = origin->chain_depth,
		.perf_type = self->attr.type,
		.perf_config = self->attr.config,
	};
	self->layout = (struct perf_layout){
		.type = self->sink.add_type(self->sink.context, type),
		.sample_id_all = true,
		.sample_type = self->attr.sample_type,
		.read_format = self->attr.read_format,
		.reg_mask = self->attr.sample_regs_user,
		.arch = arch,
		.fixed_period = origin->period_ns,
	};
	return self;
}

static int perf_start(void *state, struct error *err)
{
	vec_foreach (ring, &((struct perf_sampler *)state)->rings.all)
		ioctl(ring->fd, PERF_EVENT_IOC_ENABLE, 0);
	return 0;
}

static int perf_wake_fd(void *state)
{
	return ((struct perf_sampler *)state)->epoll_fd;
}

static void pass_on(void *state, const struct event *event)
{
	struct perf_sampler *self = state;

	if (event->kind == EVENT_LOST)
		self->reported_lost += event->lost;
	self->sink.handle(self->sink.context, event);
}

static int perf_drain(void *state, struct error *err)
{
	struct perf_sampler *self = state;
	struct epoll_event woken[64];

	while (epoll_wait(self->epoll_fd, woken, ARRAY_LEN(woken), 0) == ARRAY_LEN(woken))
		continue;
	return rings_drain(&self->rings, &self->layout, pass_on, self, err);
}

static int perf_stop(void *state, struct error *err)
{
	struct perf_sampler *self = state;
	uint64_t lost = 0;

	vec_foreach (ring, &self->rings.all) {
		uint64_t count_and_lost[2];

		ioctl(ring->fd, PERF_EVENT_IOC_DISABLE, 0);
		if (read(ring->fd, count_and_lost, sizeof(count_and_lost)) ==
		    sizeof(count_and_lost))
			lost += count_and_lost[1];
	}
	if (perf_drain(self, err) < 0)
		return -1;
	/* A loss is reported with the next record that fits, and at the end there is none. */
	if (lost > self->reported_lost)
		pass_on(self,
			&(struct event){ .kind = EVENT_LOST, .lost = lost - self->reported_lost });
	return 0;
}

const struct sampler sampler_perf = {
	.name = "perf",
	.open = perf_open,
	.close = perf_close,
	.start = perf_start,
	.wake_fd = perf_wake_fd,
	.drain = perf_drain,
	.stop = perf_stop,
};
