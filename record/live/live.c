#include "record/live/live.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/io/fd.h"
#include "lib/profile/meta.h"
#include "record/cli/output_name.h"
#include "record/cputime/cputime.h"
#include "record/live/commands.h"
#include "record/live/status.h"
#include "record/os/procfs.h"
#include "record/os/sched_slice.h"
#include "record/samplers/sampler.h"
#include "record/stat/stat.h"
#include "record/target/signals.h"

/* Also how long samples wait before they go to the writer, and so down the pipe. */
#define TICK_NS (25 * NS_PER_MS)
/* While only samples come. Each tick wakes the writer and the tools after it. */
#define STEADY_TICK_NS (100 * NS_PER_MS)
/* For a process of 1,000 threads, reading its state takes the kernel a tenth of a millisecond. */
#define TARGET_CHECK_NS (100 * NS_PER_MS)
/* How long a program that was told to stop may take to write the names of its generated code. */
#define EXIT_GRACE_NS (5 * NS_PER_S)

struct recording {
	const struct settings *settings;
	struct target target;
	struct child child;
	struct origin origin;
	struct signals signals;
	struct output out;

	struct sampling request;
	const struct sampler *sampler;
	void *sampler_state;
	const struct recorder *recorder;
	void *recorder_state;
	int written_fd;
	struct cputime *cputime;
	struct commands *commands; /* NULL without --commands */
	struct counting *counting; /* NULL without --stat */

	bool is_sampling;
	uint64_t start_ns; /* when sampling started, or will */
	uint64_t flushed_ns, checked_ns;
	uint64_t flushed_samples;
	uint64_t rest_ns; /* between drains; 0 while the sampler's descriptor sets their pace */
	struct cpu_time time_at_start;
	struct status_line status;
	struct buf partial; /* the outcome's */
	struct error err;
};

static bool has_command(const struct recording *self)
{
	return self->child.pid > 0;
}

static pid_t pid_for_name(const struct recording *self)
{
	if (self->target.pids.count)
		return (pid_t)self->target.pids.items[0];
	if (self->target.tids.count)
		return (pid_t)self->target.tids.items[0].pid;
	return has_command(self) ? self->child.pid : getpid();
}

/* Whether -o leaves the samples in the same pipe or file as standard output, as /dev/stdout does.
 */
static bool writes_to_stdout(const char *pattern)
{
	struct stat named, own;

	return !pattern || (stat(pattern, &named) == 0 && fstat(STDOUT_FILENO, &own) == 0 &&
			    is_same_file(&named, &own) && !S_ISCHR(own.st_mode));
}

/* Text in a raw recording would make it unreadable. nohup sends both streams to one file. */
static int keep_text_out(struct recording *self)
{
	struct stat out, errors;

	if (fstat(self->out.fd, &out) < 0 || fstat(STDERR_FILENO, &errors) < 0 ||
	    !is_same_file(&out, &errors) || S_ISCHR(out.st_mode))
		return 0;
	if (has_command(self) || self->settings->stat)
		return error_set(
			&self->err,
			"standard error goes to the same place as the recording, which text would damage; use -o FILE");
	diag_set_quiet(true);
	return 0;
}

static int open_output(struct recording *self, const char *pattern)
{
	struct buf name = { 0 };
	int status =
		pattern ? output_name_expand(pattern, pid_for_name(self), &name, &self->err) : 0;

	if (status == 0)
		status = self->recorder->open_output(&self->out, pattern ? buf_cstr(&name) : NULL,
						     &self->err);
	buf_deinit(&name);
	if (status == 0 && self->settings->raw)
		status = keep_text_out(self);
	if (status < 0 || !writes_to_stdout(pattern))
		return status;
	if (isatty(self->out.fd) && !pattern && !self->settings->folded)
		return error_set(
			&self->err,
			"samples would flood the terminal; for a graph, add: | pcollapse | pdemangle | pflame > flame.svg; for a report, use pflame-run in place of prec; or keep them with -o FILE");
	/* Leave the output as the pipe's only writer, so that closing it ends the pipeline's input.
	 */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return 0;
}

/*
 * Waits for a signal or one of the descriptors, until the deadline and for a tick at most. Returns
 * whether fd is ready.
 */
static bool wait_for(struct recording *self, int fd, int other_fd, uint64_t deadline_ns)
{
	struct pollfd fds[] = { { self->signals.fd, POLLIN, 0 },
				{ fd, POLLIN, 0 },
				{ other_fd, POLLIN, 0 } };
	uint64_t now = monotonic_ns();
	uint64_t left_ns = deadline_ns > now ? deadline_ns - now : 0;
	struct timespec timeout = { .tv_nsec = (long)(left_ns < TICK_NS ? left_ns : TICK_NS) };

	if (ppoll(fds, ARRAY_LEN(fds), &timeout, NULL) <= 0 || fds[0].revents ||
	    now - self->signals.read_ns >= TICK_NS)
		signals_handle(&self->signals, &self->child);
	return fds[1].revents;
}

/* Of a program that is still running, it leaves out the children that are too. */
static struct cpu_time cpu_time_now(struct recording *self)
{
	const struct rusage *usage = &self->child.usage;
	struct task_stat stat = { 0 };

	if (self->target.kind != TARGET_CHILD)
		return target_cpu_time(&self->target);
	if (self->child.has_ended)
		return (struct cpu_time){ timeval_ns(usage->ru_utime),
					  timeval_ns(usage->ru_stime) };
	procfs_task_stat((uint32_t)self->child.pid, 0, &stat);
	return (struct cpu_time){ stat.user_ns + stat.children_user_ns,
				  stat.system_ns + stat.children_system_ns };
}

static int start_sampling(struct recording *self)
{
	if (self->sampler->start(self->sampler_state, &self->err) < 0)
		return -1;
	self->start_ns = monotonic_ns();
	cputime_start(self->cputime);
	counting_start(self->counting);
	self->is_sampling = true;
	self->time_at_start = cpu_time_now(self);
	return 0;
}

/* When sampling is next to start or to stop. */
static uint64_t next_deadline(const struct recording *self)
{
	if (!self->is_sampling)
		return self->start_ns;
	return self->settings->duration_ns ? self->start_ns + self->settings->duration_ns : NEVER;
}

static bool is_over(struct recording *self, uint64_t now)
{
	if (self->signals.stopped_by || (has_command(self) && self->child.has_ended) ||
	    (self->is_sampling && now >= next_deadline(self)))
		return true;
	if (now - self->checked_ns < TARGET_CHECK_NS)
		return false;
	self->checked_ns = now;
	return target_has_ended(&self->target);
}

static void tick(struct recording *self, uint64_t now)
{
	cputime_tick(self->cputime, now);

	struct progress progress = self->recorder->flush(self->recorder_state);
	/* Waking costs more than unwinding the few samples that it brings. */
	bool may_rest = progress.is_steady && progress.samples > self->flushed_samples &&
			self->sampler->rest_ns;

	self->rest_ns = may_rest ? self->sampler->rest_ns(self->sampler_state) : 0;
	self->flushed_samples = progress.samples;
	self->flushed_ns = now;
	counting_tick(self->counting, now);
	if (self->is_sampling)
		status_show(&self->status, now - self->start_ns, progress);
	else
		status_show_wait(&self->status, self->start_ns - now);
}

/* Returns whether the output has ended. */
static bool wait_for_events(struct recording *self, int wake_fd)
{
	uint64_t deadline_ns = next_deadline(self);

	if (self->commands && monotonic_ns() + COMMANDS_DRAIN_NS < deadline_ns)
		deadline_ns = monotonic_ns() + COMMANDS_DRAIN_NS;
	if (!self->rest_ns)
		return wait_for(self, self->written_fd, wake_fd, deadline_ns);

	uint64_t rested_ns = monotonic_ns() + self->rest_ns;
	return wait_for(self, self->written_fd, -1,
			rested_ns < deadline_ns ? rested_ns : deadline_ns);
}

/*
 * Goes on until the target or the time ends, a signal asks to stop, or the output fails. Returns 1
 * if the sampler ended before that.
 */
static int sample(struct recording *self)
{
	const struct sampler *sampler = self->sampler;
	int wake_fd = sampler->wake_fd(self->sampler_state);

	sched_slice_shorten();
	while (!wait_for_events(self, wake_fd)) {
		uint64_t now = monotonic_ns();

		if (is_over(self, now))
			break;

		int status = sampler->drain(self->sampler_state, &self->err);
		if (status)
			return status;
		if (!self->is_sampling && now >= self->start_ns) {
			if (start_sampling(self) < 0)
				return -1;
		} else if (now - self->flushed_ns >= (self->rest_ns ? STEADY_TICK_NS : TICK_NS)) {
			tick(self, now);
		}
	}
	return 0;
}

static uint64_t since(uint64_t start, uint64_t end)
{
	return end > start ? end - start : 0;
}

/* With neither a command nor -d, a signal is the only way to end a recording. */
static bool is_cancelled(const struct recording *self)
{
	return self->signals.stopped_by && self->signals.stopped_by != SIGINT &&
	       (has_command(self) || self->settings->duration_ns);
}

/* Call it as sampling stops. What becomes of the program later is no flaw of the recording. */
static void describe_ending(struct recording *self, struct outcome *outcome)
{
	if (is_cancelled(self)) {
		buf_add(&self->partial, STR("the recording was cancelled by "));
		signal_add_name(&self->partial, self->signals.stopped_by);
		outcome->partial = buf_cstr(&self->partial);
	} else if (self->child.killed_by && self->child.killed_by != self->signals.stopped_by) {
		buf_add(&self->partial, STR("the program was killed by "));
		signal_add_name(&self->partial, self->child.killed_by);
		outcome->partial = buf_cstr(&self->partial);
	} else if (!self->signals.stopped_by) {
		outcome->exit_status = (uint32_t)self->child.status;
	}
}

/* The shell would have told of a crash, but it sees prec exit. */
static void report_ending(const struct recording *self)
{
	int signo = self->child.killed_by;
	struct buf name = { 0 };

	if (signo && signo != SIGINT && signo != SIGPIPE && signo != self->signals.stopped_by) {
		signal_add_name(&name, signo);
		diag_error("%s was killed by %s%s", self->child.name, buf_cstr(&name),
			   self->partial.len ? ", so the profile is partial" : "");
	} else if (self->partial.len) {
		diag_warn("%.*s, so the profile is partial", (int)self->partial.len,
			  self->partial.data);
	}
	buf_deinit(&name);
}

static struct outcome outcome_now(struct recording *self)
{
	struct cpu_time time = cpu_time_now(self);
	struct outcome outcome = {
		.program_has_ended = self->target.kind == TARGET_CHILD && self->child.has_ended,
	};

	if (!self->is_sampling)
		return outcome;
	outcome.duration_ns = monotonic_ns() - self->start_ns;
	/* Time on other CPUs was never due to be sampled. */
	if (self->settings->cpus.count)
		return outcome;
	outcome.system_ns = since(self->time_at_start.system_ns, time.system_ns);
	/* A child that is waited for later brings along the time that it took before the start. */
	if (self->target.kind != TARGET_CHILD || !self->settings->start_after_ns)
		outcome.user_ns = since(self->time_at_start.user_ns, time.user_ns);
	return outcome;
}

/* A JVM writes its perf map as it exits, and others flush their jitdump only then. */
static void wait_for_names(struct recording *self)
{
	uint64_t grace_end_ns = NEVER, notice_ns = monotonic_ns() + NS_PER_S;
	enum name_wait wait;

	do {
		if (self->signals.stopped_by && grace_end_ns == NEVER)
			grace_end_ns = monotonic_ns() + EXIT_GRACE_NS;
		if (self->target.kind != TARGET_CHILD || monotonic_ns() > grace_end_ns)
			wait = NAME_WAIT_NONE;
		else if (self->signals.stopped_by)
			wait = NAME_WAIT_FOR_ANY;
		else
			wait = self->child.has_ended ? NAME_WAIT_NONE : NAME_WAIT_FOR_PROMISED;
		if (wait == NAME_WAIT_FOR_PROMISED && monotonic_ns() > notice_ns) {
			diag_warn(
				"sampling is over; the output waits for the names of generated code, which a JVM writes as it exits");
			notice_ns = NEVER;
		}
	} while (self->recorder->settle(self->recorder_state, wait) &&
		 !wait_for(self, self->written_fd, -1, NEVER));
}

static void finish_writing(struct recording *self, const struct outcome *outcome)
{
	self->recorder->finish(self->recorder_state, outcome);
	while (!wait_for(self, self->written_fd, -1, NEVER))
		continue;
	self->recorder->join(self->recorder_state);
}

/* Returns 0, or -1 if the program could not be run, which gave it its status. */
static int release_child(struct recording *self)
{
	if (!has_command(self) || child_release(&self->child, &self->err) == 0)
		return 0;
	diag_error("%s", self->err.text);
	finish_writing(self, NULL);
	return -1;
}

/* Samples, and completes the output. */
static int record(struct recording *self)
{
	struct error later;
	int status = sample(self);

	/* Sampling goes on meanwhile, and among many threads that is long enough to count. */
	cputime_read_last(self->cputime);

	struct outcome outcome = outcome_now(self);
	describe_ending(self, &outcome);
	if (status > 0) {
		if (!self->signals.stopped_by)
			outcome.partial = PARTIAL_CUT;
		status = 0;
	}
	counting_stop(self->counting, outcome.duration_ns);
	if (self->sampler->stop(self->sampler_state, status < 0 ? &later : &self->err) < 0)
		status = -1;
	if (status < 0)
		outcome.partial = PARTIAL_CUT;
	cputime_finish(self->cputime);
	status_end(&self->status);
	if (self->recorder->settle)
		wait_for_names(self);
	finish_writing(self, &outcome);
	if (status == 0)
		status = output_commit(&self->out, &self->err);
	output_discard(&self->out);
	if (status == 0 && !self->is_sampling)
		diag_warn("the recording ended before --start-after let sampling start");
	return status < 0 ? -1 : self->recorder->conclude(self->recorder_state, &self->err);
}

/* With everything ready: records, waits for the program's end, and returns the exit status. */
static int run(struct recording *self)
{
	if (!self->is_sampling)
		self->start_ns = monotonic_ns() + self->settings->start_after_ns;
	if (sampling_starts_at_exec(&self->request)) {
		self->is_sampling = true;
		cputime_start(self->cputime);
		counting_start(self->counting);
	}
	if (release_child(self) < 0)
		return self->child.status;

	/* A reader that has seen enough is no failure. */
	bool has_failed = record(self) < 0 && self->out.write_errno != EPIPE;
	if (has_failed)
		diag_error("%s", self->err.text);
	counting_print(self->counting, &self->origin);
	self->sampler->close(self->sampler_state);
	self->sampler_state = NULL;
	if (!self->child.has_ended && !has_failed && !self->signals.stopped_by &&
	    !self->out.write_errno)
		diag_warn("sampling is over; waiting for the command to end");
	while (!self->child.has_ended)
		wait_for(self, -1, -1, NEVER);
	report_ending(self);
	return has_failed ? STATUS_OWN_FAILURE : self->child.status;
}

static int prepare(struct recording *self)
{
	const struct recorder *recorder = self->recorder;

	self->request = (struct sampling){
		.settings = self->settings,
		.target = &self->target,
		.child = &self->child,
		.sink = { self->recorder_state, recorder->add_type, recorder->handle },
		.session = recorder->session ? recorder->session(self->recorder_state) : NULL,
		.origin = &self->origin,
	};
	self->cputime = cputime_create(&self->request);
	if (self->settings->commands)
		self->commands = commands_create(&self->request.sink);
	/* First, since the sampler's rings would fill up meanwhile. */
	if (self->settings->stat &&
	    counting_create(&self->request, &self->counting, &self->err) < 0)
		return -1;
	self->sampler_state = sampler_open_best(&self->request, &self->sampler, &self->err);
	if (!self->sampler_state)
		return -1;
	/* The recorder's thread may read the origin at once. */
	self->origin.start_wall_ns = wall_ns() + self->settings->start_after_ns;
	self->origin.start_ns = monotonic_ns() + self->settings->start_after_ns;
	self->written_fd = recorder->start(self->recorder_state, &self->out, &self->err);
	if (self->written_fd < 0)
		return -1;
	/* A command that runs beside the target is covered from its first moment. */
	if (self->target.kind == TARGET_CHILD || self->settings->start_after_ns ||
	    start_sampling(self) == 0)
		return 0;
	finish_writing(self, NULL);
	return -1;
}

/* Returns the exit status, or -1 if the program was never released. */
static int prepare_and_run(struct recording *self)
{
	if (has_command(self))
		child_leave_descriptors();
	if (signals_init(&self->signals, &self->child, &self->err) < 0)
		return -1;
	self->recorder_state = self->recorder->create(self->settings, &self->origin);

	int status = prepare(self) < 0 ? -1 : run(self);
	if (self->sampler_state)
		self->sampler->close(self->sampler_state);
	counting_destroy(self->counting);
	commands_destroy(self->commands);
	cputime_destroy(self->cputime);
	self->recorder->destroy(self->recorder_state);
	signals_deinit(&self->signals);
	return status;
}

static void describe_origin(struct recording *self, char **command)
{
	self->origin.is_live = true;
	self->origin.has_command_names = self->settings->commands;
	self->origin.is_on_chosen_cpus = self->settings->cpus.count;
	target_describe(&self->target, command, self->settings->full_command, &self->origin);
}

int live_record(const struct settings *settings, const struct recorder *recorder, char **command,
		const char *output_pattern)
{
	struct recording self = {
		.settings = settings,
		.recorder = recorder,
		.child.has_ended = true,
		.out.fd = -1,
		.status = { .limit_ns = settings->duration_ns, .has_command = command[0] != NULL },
	};
	int status = target_init(&self.target, settings, &self.err);

	if (status == 0 && command[0])
		status = child_prepare(&self.child, command, writes_to_stdout(output_pattern),
				       &self.err);
	if (status == 0) {
		describe_origin(&self, command);
		status = open_output(&self, output_pattern) < 0 ? -1 : prepare_and_run(&self);
	}
	if (status < 0)
		diag_error("%s", self.err.text);
	if (status < 0 && has_command(&self))
		child_abandon(&self.child);
	output_discard(&self.out);
	buf_deinit(&self.partial);
	buf_deinit(&self.origin.command);
	buf_deinit(&self.origin.arguments);
	buf_deinit(&self.origin.report.meta_line);
	buf_deinit(&self.origin.report.figures);
	buf_deinit(&self.origin.report.advice);
	target_deinit(&self.target);
	return status < 0 ? STATUS_OWN_FAILURE : status;
}
