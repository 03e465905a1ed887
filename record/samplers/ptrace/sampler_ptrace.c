/* Samples by stopping each running thread for a moment, and copying its registers and stack. */
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "record/model/depth.h"
#include "record/os/procfs.h"
#include "record/perf/event_parse.h"
#include "record/samplers/ptrace/tracer.h"
#include "record/samplers/sampler.h"

/* A stop takes tens of microseconds. */
#define TRACED_FREQUENCY_MAX 10000
#define RECEIVES_PER_DRAIN 64
#define SOCKET_BYTES (4 << 20)

extern const struct sampler sampler_ptrace;

struct ptrace_sampler {
	struct event_sink sink;
	const struct event_type *type;
	pid_t tracer_pid;
	struct channel channel;
	struct buf chain;
	bool has_ended;
};

/* What -e asks for, as far as the timer can obey it. */
struct timer_request {
	bool is_possible;
	bool is_cycles; /* for which the timer stands in, as it does without a PMU */
	bool is_user_only;
	const char *event;
	uint64_t period_ns, frequency; /* at most one is not 0 */
};

static void take_event(struct timer_request *request, const struct event_spec *spec)
{
	const struct event_code *code = spec->codes.items;

	request->is_cycles = event_spec_is_cycles(spec);
	request->is_user_only = spec->levels && !(spec->levels & LEVEL_KERNEL);
	request->is_possible = (request->is_cycles || event_code_is_clock(code)) &&
			       (!spec->levels || (spec->levels & LEVEL_USER));
	if (spec->period || spec->frequency) {
		request->period_ns = spec->period;
		request->frequency = spec->frequency;
	}
	if (request->is_cycles)
		request->period_ns = 0;
	else if (code->config[0] == PERF_COUNT_SW_TASK_CLOCK)
		request->event = "task-clock";
}

static struct timer_request read_request(const struct settings *settings)
{
	const struct catalog none = { .tracefs = "" };
	struct timer_request request = { .is_possible = !settings->events.count,
					 .event = "cpu-clock",
					 .period_ns = settings->period,
					 .frequency = settings->frequency };
	event_specs specs = { 0 };
	struct error ignored;

	if (events_parse_all(&none, &settings->events, &specs, &ignored) == 0 && specs.count == 1)
		take_event(&request, specs.items);
	event_specs_deinit(&specs);
	return request;
}

/* The first option that only perf events can obey, such as "-a"; or NULL. */
static const char *option_lacked(const struct settings *settings)
{
	if (settings->all_processes)
		return settings->cpus.count ? "-C without -p or -t" : "-a";
	if (settings->call_graph == CALL_GRAPH_LBR)
		return "--call-graph lbr";
	return read_request(settings).is_possible ? NULL : "-e with any event but cpu-clock";
}

static int choose_period(const struct timer_request *request, struct origin *origin,
			 struct error *err)
{
	uint64_t hz = request->frequency == FREQUENCY_MAX ? TRACED_FREQUENCY_MAX
		      : request->frequency                ? request->frequency
							  : DEFAULT_FREQUENCY;

	origin->period_ns = request->period_ns ? request->period_ns : NS_PER_S / hz;
	if (origin->period_ns >= NS_PER_S / TRACED_FREQUENCY_MAX)
		return 0;
	return error_set(err,
			 "the ptrace sampler takes at most %d samples a second; use -F %d or less",
			 TRACED_FREQUENCY_MAX, TRACED_FREQUENCY_MAX);
}

static void pass_on(struct ptrace_sampler *self, struct event *event)
{
	struct sample_event *sample = &event->sample;

	if (event->kind == EVENT_SAMPLE) {
		sample->type = self->type;
		if (self->type->call_graph == CALL_GRAPH_FP) {
			capture_walk_frame_pointers(sample, self->type->chain_depth, &self->chain);
			sample->chain = buf_str(&self->chain);
		}
	}
	self->sink.handle(self->sink.context, event);
}

static void take_messages(struct ptrace_sampler *self)
{
	for (struct message message; channel_take(&self->channel, &message);) {
		if (message.kind == MESSAGE_EVENT)
			pass_on(self, &message.event);
		else if (message.kind == MESSAGE_NOTE)
			diag_warn("%.*s", (int)message.text.len, message.text.ptr);
	}
}

/* Returns 0 once something has come, or -1 if the tracer is gone. */
static int wait_and_receive(struct channel *channel)
{
	int status;

	while (!(status = channel_receive(channel)))
		poll(&(struct pollfd){ channel->fd, POLLIN, 0 }, 1, -1);
	return status < 0 ? -1 : 0;
}

/* Leaves what came before the answer in the channel. */
static int await_attachment(struct channel *channel, struct error *err)
{
	for (size_t seen = 0; wait_and_receive(channel) == 0;) {
		struct channel ahead = { .bytes = channel->bytes, .done = seen };

		for (struct message message; channel_take(&ahead, &message); seen = ahead.done) {
			if (message.kind == MESSAGE_READY)
				return 0;
			if (message.kind == MESSAGE_FAILED)
				return error_set(err, "%.*s", (int)message.text.len,
						 message.text.ptr);
		}
	}
	return error_set(
		err,
		"the tracer was killed while attaching; a seccomp filter may forbid ptrace, so start the container with --cap-add SYS_PTRACE");
}

/* The tracer must not keep prec's output open, or the child's leash. */
static void close_all_but(int kept_fd)
{
	id_list fds = { 0 };

	procfs_list_descriptors(&fds);
	vec_foreach (fd, &fds) {
		if ((int)*fd != kept_fd && *fd != STDERR_FILENO)
			close((int)*fd);
	}
	vec_deinit(&fds);
}

static int start_tracer(struct ptrace_sampler *self, struct tracer *tracer, pid_t child_pid,
			struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, "cannot start the tracer: %s", strerror(errno));
	setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_BYTES }, sizeof(int));
	self->channel.fd = ends[0];
	self->tracer_pid = fork();
	if (self->tracer_pid == 0) {
		close_all_but(ends[1]);
		tracer->channel.fd = ends[1];
		call_reader_init(&tracer->capture.call_reader, tracer->settings);
		tracer_run(tracer, (uint32_t)child_pid);
	}
	if (self->tracer_pid < 0)
		error_format(err, "cannot start the tracer: %s", strerror(errno));
	close(ends[1]);
	return self->tracer_pid < 0 ? -1 : await_attachment(&self->channel, err);
}

static void ptrace_close(void *state)
{
	struct ptrace_sampler *self = state;

	if (self->channel.fd >= 0)
		close(self->channel.fd);
	if (self->tracer_pid > 0)
		waitpid(self->tracer_pid, NULL, 0);
	buf_deinit(&self->channel.bytes);
	buf_deinit(&self->chain);
	free(self);
}

static int describe(const struct settings *settings, struct origin *origin, struct error *err)
{
	const struct arch *arch = arch_native();
	struct timer_request request = read_request(settings);

	if (!arch || !arch->read_thread)
		return error_set(err, "the ptrace sampler does not know this CPU's registers");
	origin->sampler = sampler_ptrace.name;
	origin->event = request.event;
	if (request.is_cycles)
		diag_warn("ptrace cannot count cycles, so the cpu-clock timer stands in");
	if (request.is_user_only)
		diag_warn(
			"ptrace cannot leave out time in the kernel, as :u asks; it goes to the user code that caused it");
	origin->elf_machine = arch->elf_machine;
	origin->stops_threads = origin->reports_maps_late = true;
	origin->window = settings->window;
	origin->chain_depth = settings->chain_depth ? settings->chain_depth : FRAMES_MAX;
	return choose_period(&request, origin, err);
}

static void warn_of(struct obstacles obstacles, const char *name)
{
	struct buf line = { 0 };

	if (obstacles_describe(obstacles, name, &line))
		diag_warn("%s", buf_cstr(&line));
	buf_deinit(&line);
}

/* If that works, it prints the notice before any message of its own. */
static void *open_with_notice(const struct sampling *request, const char *notice, struct error *err)
{
	const struct settings *settings = request->settings;
	struct origin *origin = request->origin;

	if (describe(settings, origin, err) < 0)
		return NULL;

	struct ptrace_sampler *self = xmalloc(sizeof(*self));
	struct tracer tracer = {
		.settings = settings,
		.target = request->target,
		.period_ns = origin->period_ns,
		.is_sampling = sampling_starts_at_exec(request),
	};
	*self = (struct ptrace_sampler){ .sink = request->sink, .channel.fd = -1 };
	if (request->target->kind == TARGET_CHILD)
		tracer.told = obstacles_of_command(request->child->name);
	if (start_tracer(self, &tracer, request->child->pid, err) < 0) {
		ptrace_close(self);
		return NULL;
	}
	if (notice)
		diag_warn("%s", notice);
	warn_of(tracer.told, request->child->name);

	struct event_type type = {
		.name = origin->event,
		.has_period = true,
		.call_graph = settings->call_graph,
		.chain_depth = origin->chain_depth,
		.perf_type = PERF_TYPE_SOFTWARE,
		.perf_config = PERF_COUNT_SW_CPU_CLOCK,
	};
	self->type = self->sink.add_type(self->sink.context, type);
	take_messages(self);
	return self;
}

static bool is_asked_for(const struct settings *settings)
{
	return settings->deep || settings->interpreter;
}

static bool can_go_deep(const struct settings *settings)
{
	return !option_lacked(settings);
}

static int check_deep(const struct settings *settings, struct error *err)
{
	if (settings->sampler && strcmp(settings->sampler, sampler_ptrace.name) != 0)
		return error_set(
			err,
			"--deep needs ptrace, since perf events copy 64 KiB of stack at most; leave out --sampler %s",
			settings->sampler);
	if (settings->window || settings->chain_depth || settings->call_graph == CALL_GRAPH_NONE)
		return error_set(
			err,
			"--deep takes whole stacks, and this --call-graph sets a limit; give only one");
	return 0;
}

static int check_interpreter(const struct settings *settings, struct error *err)
{
	const char *name = settings->interpreter, *other = option_lacked(settings);

	if (!name)
		return 0;
	if (settings->raw)
		return error_set(
			err,
			"--raw saves perf.data, which has no place for the frames of --%s; leave out --raw, and save the samples with -o",
			name);
	if (settings->heap || settings->call_graph == CALL_GRAPH_NONE)
		return error_set(err, "--%s cannot go with %s; give only one", name,
				 settings->heap ? "--heap" : "--call-graph none");
	if (!other && settings->sampler && strcmp(settings->sampler, sampler_ptrace.name) != 0)
		other = "--sampler perf";
	if (other)
		return error_set(
			err,
			"%s needs perf events, and --%s samples with ptrace, to read a thread while it is stopped; give only one",
			other, name);
	return 0;
}

static void *ptrace_open(const struct sampling *request, struct error *err)
{
	const struct settings *settings = request->settings;
	const char *lacking = option_lacked(settings);

	if (settings->deep && check_deep(settings, err) < 0)
		return NULL;
	if (!lacking)
		return open_with_notice(request, NULL, err);
	error_format(err, "%s needs perf events, and %s; give only one", lacking,
		     settings->deep ? "--deep samples with ptrace"
				    : "--sampler ptrace does without them");
	return NULL;
}

static void *open_as_fallback(const struct sampling *request, const char *denial, struct error *err)
{
	const char *lacking = option_lacked(request->settings);

	if (lacking) {
		error_format(err, "%s cannot work with ptrace alone, and %s", lacking, denial);
		return NULL;
	}

	/* Its first clause is the cause. The remedies are for prec --doctor. */
	char *notice = xasprintf("%.*s; sampling with ptrace, which sees no kernel frames",
				 (int)strcspn(denial, ";"), denial);
	void *state = open_with_notice(request, notice, err);
	free(notice);
	if (!state)
		error_format(err, "%s. Sampling with ptrace fails too: %s", denial, err->text);
	return state;
}

static void command(struct ptrace_sampler *self, enum command which)
{
	send(self->channel.fd, &(char){ (char)which }, 1, MSG_NOSIGNAL);
}

static int ptrace_start(void *state, struct error *err)
{
	command(state, COMMAND_START);
	return 0;
}

static int ptrace_wake_fd(void *state)
{
	return ((struct ptrace_sampler *)state)->channel.fd;
}

static int ptrace_drain(void *state, struct error *err)
{
	struct ptrace_sampler *self = state;
	int status = 1;

	for (int i = 0; i < RECEIVES_PER_DRAIN && status > 0; i++) {
		status = channel_receive(&self->channel);
		take_messages(self);
	}
	if (status < 0 && !self->has_ended)
		diag_warn("sampling ended early, because prec's process pflame-tracer was killed");
	self->has_ended = status < 0;
	return self->has_ended;
}

static int ptrace_stop(void *state, struct error *err)
{
	struct ptrace_sampler *self = state;

	command(self, COMMAND_LEAVE);
	while (wait_and_receive(&self->channel) == 0)
		take_messages(self);
	return 0;
}

const struct sampler sampler_ptrace = {
	.name = "ptrace",
	.is_general = true,
	.is_asked_for = is_asked_for,
	.check_settings = check_interpreter,
	.can_go_deep = can_go_deep,
	.open_as_fallback = open_as_fallback,
	.open = ptrace_open,
	.close = ptrace_close,
	.start = ptrace_start,
	.wake_fd = ptrace_wake_fd,
	.drain = ptrace_drain,
	.stop = ptrace_stop,
};
