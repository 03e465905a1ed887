/* Samples allocations, through a library that is preloaded into the program. */
#include <inttypes.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/profile/meta.h"
#include "record/os/command.h"
#include "record/os/procfs.h"
#include "record/samplers/heap/channel.h"
#include "record/samplers/heap/library.h"
#include "record/samplers/heap/process.h"
#include "record/samplers/heap/program.h"
#include "record/samplers/sampler.h"

/* Allocations are written in slices of this length, or of this part of the time so far. */
#define SLICE_NS (20 * NS_PER_MS)
#define SLICES_SO_FAR 50
/* Processes are polled this often, but for at most this part of the time. */
#define POLL_NS (50 * NS_PER_MS)
#define POLL_SHARE 50

struct slot {
	struct ring_reader reader;
	struct heap_process *process; /* NULL until its first record */
	bool has_ended;
};

struct heap_sampler {
	const struct sampling *request;
	struct heap_channel channel;
	struct heap_rules rules;
	struct heap_recording recording;
	VEC(struct slot) slots; /* by ring */
	uint64_t slice_end_ns, poll_due_ns;
};

static bool is_asked_for(const struct settings *settings)
{
	return settings->heap;
}

static int check_settings(const struct settings *settings, struct error *err)
{
	const char *for_cpu = settings->time == TIME_WALL                ? "--wall"
			      : settings->time == TIME_OFF_CPU           ? "--off-cpu"
			      : settings->events.count                   ? "-e"
			      : settings->frequency                      ? "-F"
			      : settings->period                         ? "-c"
			      : settings->sampler                        ? "--sampler"
			      : settings->call_graph != CALL_GRAPH_DWARF ? "--call-graph"
			      : settings->window                         ? "--call-graph"
									 : NULL;

	if (!settings->heap)
		return 0;
	if (settings->pids.count || settings->tids.count || settings->all_processes ||
	    settings->cpus.count)
		return error_set(
			err,
			"--heap loads a library as the program starts, so it cannot go with -p, -t, -a or -C; start the program with prec --heap");
	if (settings->raw)
		return error_set(
			err,
			"--heap unwinds as it records, so it cannot go with --raw; use -o FILE to keep the samples");
	if (for_cpu)
		return error_set(
			err,
			"--heap samples allocations, and %s is for sampling time or events; leave it out, and set the rate with --heap-interval",
			for_cpu);
	return 0;
}

static void close_sampler(void *state)
{
	struct heap_sampler *self = state;

	for (uint32_t i = 0; i < self->slots.count; i++) {
		struct slot *slot = &self->slots.items[i];

		if (slot->reader.ring)
			ring_reader_close(&slot->reader, &self->channel, i, false);
		if (slot->process)
			heap_process_destroy(slot->process);
	}
	vec_deinit(&self->slots);
	heap_channel_close(&self->channel);
	free(self);
}

static int check_command(const char *name, struct error *err)
{
	char *path = command_find(name);
	bool is_unseen = path && heap_program_check(path, name, err) == HEAP_UNSEEN;

	free(path);
	if (!arch_native())
		return error_set(err, "--heap needs an x86, ARM or MIPS machine, to unwind stacks");
	return is_unseen ? error_set(err, "--heap: %s", err->text) : 0;
}

/* The library comes first, so that it passes calls on to an allocator that is preloaded too. */
static int preload(struct heap_sampler *self, struct error *err)
{
	char *library = heap_library_install(err);
	const char *others = getenv("LD_PRELOAD");

	if (!library)
		return -1;

	char *list = others && *others ? xasprintf("%s:%s", library, others) : xstrdup(library);
	child_set_variable(self->request->child, "LD_PRELOAD", list);
	child_set_variable(self->request->child, HEAP_VARIABLE, self->channel.address);
	free(list);
	free(library);
	return 0;
}

static void describe(struct heap_sampler *self)
{
	static const char *const events[MEASURE_COUNT] = { EVENT_HEAP_PEAK, EVENT_HEAP_UNFREED,
							   EVENT_HEAP_ALLOCATED,
							   EVENT_HEAP_ALLOCATIONS };
	const struct sampling *request = self->request;
	struct origin *origin = request->origin;

	origin->sampler = "heap";
	origin->elf_machine = arch_native()->elf_machine;
	origin->has_monotonic_times = origin->has_totals = true;
	origin->could_be_deep = false;
	origin->window = HEAP_WINDOW_SIZE;
	origin->types = self->recording.types;
	origin->type_count = MEASURE_COUNT;
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		self->recording.types[i] = request->sink.add_type(
			request->sink.context,
			(struct event_type){ .name = events[i],
					     .has_period = true,
					     .is_allocation = true,
					     .call_graph = CALL_GRAPH_DWARF });
}

static void *open_sampler(const struct sampling *request, struct error *err)
{
	const struct settings *settings = request->settings;

	if (check_command(request->child->name, err) < 0)
		return NULL;

	struct heap_sampler *self = xcalloc(1, sizeof(*self));
	self->request = request;
	if (heap_channel_open(&self->channel, settings->heap_interval, err) < 0 ||
	    preload(self, err) < 0) {
		close_sampler(self);
		return NULL;
	}
	self->rules.header = self->channel.header;
	self->recording.session = request->session;
	self->recording.sink = &request->sink;
	self->recording.names_commands = settings->commands;
	self->recording.rules = settings->unwinder == &unwinder_rules ? &self->rules : NULL;
	self->recording.origin = request->origin;
	self->recording.starts_late = settings->start_after_ns;
	describe(self);
	return self;
}

static int start(void *state, struct error *err)
{
	return 0;
}

static int wake_fd(void *state)
{
	return ((struct heap_sampler *)state)->channel.wake_fd;
}

static bool ran_unrecorded_program(const struct heap_sampler *self, uint32_t pid)
{
	for (size_t i = 0; i < HEAP_EXECS_MAX; i++) {
		if (self->channel.header->execs[i].pid == pid)
			return true;
	}
	return false;
}

static void finish_process(struct heap_sampler *self, struct slot *slot)
{
	struct heap_process *process = slot->process;
	const struct child *child = self->request->child;

	if (!process)
		return;
	if (process->has_left && ran_unrecorded_program(self, process->pid))
		heap_process_note_exec(process);
	/* This is second best, since it may be the peak of a child that it has waited for. */
	if (!process->has_left && process->pid == (uint32_t)child->pid && child->has_ended)
		process->peak_resident =
			MAX(process->peak_resident, (uint64_t)child->usage.ru_maxrss << 10);
	heap_process_finish(process, self->recording.now_ns);
	heap_process_destroy(process);
	slot->process = NULL;
}

/* For a ring that has its process. */
static int take_records(struct heap_sampler *self, uint32_t index, struct error *err)
{
	struct slot *slot = &self->slots.items[index];
	struct heap_record record;
	struct str payload;
	int status;

	ring_reader_begin(&slot->reader);
	self->recording.now_ns = monotonic_ns();
	while ((status = ring_reader_next(&slot->reader, &record, &payload)) > 0 &&
	       heap_process_take(slot->process, &record, payload))
		continue;
	slot->reader.ring->peak_kib =
		(uint32_t)MIN(heap_process_peak(slot->process) >> 10, UINT32_MAX);
	return status ? error_set(
				err,
				"process %" PRIu32
				" has written over the records of its heap; look for a stray pointer",
				slot->process->pid)
		      : 0;
}

/* An exec gives a process a new ring, while the old one may still have records. */
static int adopt(struct heap_sampler *self, uint32_t index, struct error *err)
{
	uint32_t pid = self->channel.header->owners[index];
	struct slot *own = &self->slots.items[index];
	struct task_stat stat = { 0 };

	procfs_task_stat(pid, 0, &stat);
	for (uint32_t i = 0; i < self->slots.count && !own->process; i++) {
		struct slot *old = &self->slots.items[i];

		if (!old->process || old->process->pid != pid)
			continue;
		if (take_records(self, i, err) < 0)
			return -1;
		if (old->process->start_ticks == stat.start_ticks) {
			heap_process_note_exec(old->process);
			own->process = old->process;
			old->process = NULL;
		}
		finish_process(self, old);
		ring_reader_close(&old->reader, &self->channel, i, true);
	}
	if (!own->process)
		own->process = heap_process_create(&self->recording, pid);
	own->has_ended = false;
	own->process->start_ticks = stat.start_ticks;
	return 0;
}

static int read_rings(struct heap_sampler *self, struct error *err)
{
	struct heap_header *header = self->channel.header;
	size_t count = MIN(header->ring_count, HEAP_PROCESSES_MAX);

	vec_extend(&self->slots, count);
	for (uint32_t i = 0; i < self->slots.count; i++) {
		struct slot *slot = &self->slots.items[i];

		if (!header->owners[i])
			continue;
		if (!slot->reader.ring &&
		    ring_reader_open(&slot->reader, &self->channel, i, err) < 0)
			return -1;
		if (!slot->process && slot->reader.ring->head && adopt(self, i, err) < 0)
			return -1;
		if (slot->process && take_records(self, i, err) < 0)
			return -1;
	}
	return 0;
}

/* prec's own child is left for stop(), by when its use of memory is known. */
static int poll_processes(struct heap_sampler *self, struct error *err)
{
	uint64_t start_ns = monotonic_ns(), start_cpu_ns = thread_cpu_ns();

	vec_foreach (slot, &self->slots) {
		slot->has_ended = slot->process && !heap_process_poll(slot->process) &&
				  slot->process->pid != (uint32_t)self->request->child->pid;
	}
	self->poll_due_ns = start_ns + MAX((thread_cpu_ns() - start_cpu_ns) * POLL_SHARE, POLL_NS);
	if (read_rings(self, err) < 0)
		return -1;
	for (uint32_t i = 0; i < self->slots.count; i++) {
		struct slot *slot = &self->slots.items[i];

		if (slot->has_ended && slot->process) {
			finish_process(self, slot);
			ring_reader_close(&slot->reader, &self->channel, i, true);
		}
	}
	return 0;
}

/* While the output is behind, a slice goes on, so memory does not grow. */
static void end_slice(struct heap_sampler *self, uint64_t now_ns)
{
	uint64_t start_ns = self->request->origin->start_ns;

	if (now_ns < MAX(self->slice_end_ns, start_ns) ||
	    !session_has_room(self->recording.session))
		return;
	vec_foreach (slot, &self->slots) {
		if (slot->process)
			heap_process_flush(slot->process);
	}
	self->slice_end_ns = now_ns + MAX((now_ns - start_ns) / SLICES_SO_FAR, SLICE_NS);
}

static int drain(void *state, struct error *err)
{
	struct heap_sampler *self = state;
	uint64_t now_ns = monotonic_ns();

	eventfd_read(self->channel.wake_fd, &(eventfd_t){ 0 });
	if ((now_ns >= self->poll_due_ns ? poll_processes(self, err) : read_rings(self, err)) < 0)
		return -1;
	end_slice(self, now_ns);
	return 0;
}

static void note_unrecorded_programs(struct heap_sampler *self)
{
	struct heap_report *report = &self->recording.report;
	const char *name = report->process_count ? "" : self->request->child->name;
	int len = (int)strlen(name);

	for (size_t i = 0; i < HEAP_EXECS_MAX && !len; i++) {
		const struct heap_exec *exec = &self->channel.header->execs[i];

		name = exec->name;
		len = exec->pid ? (int)strnlen(name, sizeof(exec->name)) : 0;
	}
	if (len && !report->obstacle.text[0])
		error_format(
			&report->obstacle,
			"%.*s ran without being recorded, as happens if it is static or setuid, lacks LD_PRELOAD, or has another user or pid namespace; run prec --heap on it directly",
			len, name);
}

static int stop(void *state, struct error *err)
{
	struct heap_sampler *self = state;
	struct heap_report *report = &self->recording.report;

	self->channel.header->is_closed = true;

	int status = poll_processes(self, err);
	vec_foreach (slot, &self->slots) {
		if (slot->process && slot->process->pid != (uint32_t)self->request->child->pid)
			report->left_running += self->request->child->has_ended;
		finish_process(self, slot);
	}
	note_unrecorded_programs(self);
	heap_report_write(report, self->request->settings->heap_interval,
			  &self->request->origin->report);
	return status;
}

const struct sampler sampler_heap = {
	.name = "heap",
	.is_asked_for = is_asked_for,
	.check_settings = check_settings,
	.open = open_sampler,
	.close = close_sampler,
	.start = start,
	.wake_fd = wake_fd,
	.drain = drain,
	.stop = stop,
};
