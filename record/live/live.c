#include "record/live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/diag.h"
#include "record/command.h"
#include "record/live/sampler.h"
#include "record/live/signals.h"
#include "record/output_name.h"
#include "record/procfs.h"
#include "record/summary.h"
#include "record/writer.h"

/* Also how long samples wait before they go to the writer, and so down the pipe. */
#define TICK_MS 25

struct recording {
	const struct settings *settings;
	const struct sampler *sampler;
	void *sampler_state;
	struct origin origin;
	struct child child;
	struct signals signals;
	struct output out;
	struct session session;
	struct writer writer;
	struct outcome outcome;
	struct error err;
};

static int open_output(struct recording *self, const char *pattern)
{
	struct buf name = { 0 };
	int status = pattern ? output_name_expand(pattern, self->child.pid, &name, &self->err) : 0;

	if (status == 0)
		status = output_open(&self->out, pattern ? buf_cstr(&name) : NULL, &self->err);
	buf_deinit(&name);
	if (status < 0 || pattern)
		return status;
	if (isatty(self->out.fd))
		diag_warn(
			"writing samples to the terminal; for a graph, add: | pcollapse | pdemangle | pflame > flame.svg");
	/* Leave the output as the pipe's only writer, so that closing it ends the pipeline's input.
	 */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return 0;
}

/* Waits for a signal or one of the descriptors, for a tick at most. Returns whether fd is ready. */
static bool wait_for(struct recording *self, int fd, int other_fd)
{
	struct pollfd fds[] = { { self->signals.fd, POLLIN, 0 },
				{ fd, POLLIN, 0 },
				{ other_fd, POLLIN, 0 } };

	if (poll(fds, ARRAY_LEN(fds), TICK_MS) <= 0 || fds[0].revents)
		signals_handle(&self->signals, &self->child);
	return fds[1].revents;
}

/* Goes on until the program ends, a signal asks to stop, or the output fails. */
static int sample(struct recording *self)
{
	const struct sampler *sampler = self->sampler;
	int wake_fd = sampler->wake_fd(self->sampler_state);
	uint64_t flushed_ns = 0;

	while (!wait_for(self, self->writer.done_fd, wake_fd) && !self->child.has_ended &&
	       !self->signals.asked_to_stop) {
		if (sampler->drain(self->sampler_state, &self->err) < 0)
			return -1;

		uint64_t now = monotonic_ns();
		if (now - flushed_ns >= TICK_MS * NS_PER_MS) {
			session_flush(&self->session);
			flushed_ns = now;
		}
	}
	return sampler->stop(self->sampler_state, &self->err);
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static void finish_writing(struct recording *self, uint64_t start_ns)
{
	const struct child *child = &self->child;

	session_flush(&self->session);
	self->outcome = (struct outcome){
		.losses = self->session.losses,
		.duration_ns = monotonic_ns() - start_ns,
		.left_running = child->has_ended && !self->session.losses.in_rings
					? session_running_processes(&self->session)
					: 0,
		.user_ns = timeval_ns(child->usage.ru_utime),
		.system_ns = child->has_ended ? timeval_ns(child->usage.ru_stime)
					      : procfs_system_time_ns(child->pid),
	};
	writer_close(&self->writer, &self->outcome);
	while (!wait_for(self, self->writer.done_fd, -1))
		continue;
	writer_join(&self->writer);
}

/* With everything ready: runs the program to its end, and returns the exit status. */
static int run(struct recording *self)
{
	uint64_t start_ns = monotonic_ns();

	if (child_release(&self->child, &self->err) < 0) {
		diag_error("%s", self->err.text);
		writer_cancel(&self->writer);
		writer_join(&self->writer);
		return self->child.status;
	}

	int status = sample(self);
	finish_writing(self, start_ns);
	if (status == 0)
		status = output_commit(&self->out, &self->err);
	output_discard(&self->out);

	/* A reader that has seen enough is no failure. */
	bool has_failed = status < 0 && self->out.write_errno != EPIPE;
	if (has_failed)
		diag_error("%s", self->err.text);
	else if (status == 0)
		summary_print(&(struct summary){ &self->origin, &self->outcome, &self->writer.tally,
						 self->writer.naming });

	self->sampler->close(self->sampler_state);
	self->sampler_state = NULL;
	while (!self->child.has_ended)
		wait_for(self, -1, -1);
	return has_failed ? STATUS_OWN_FAILURE : self->child.status;
}

/* Returns the exit status, or -1 if the program was never released. */
static int prepare_and_run(struct recording *self)
{
	int status = -1;

	if (signals_init(&self->signals, &self->err) < 0)
		return -1;
	session_init(&self->session, self->settings, &self->origin, &self->writer.queue);
	self->sampler_state = self->sampler->open(self->settings, self->child.pid, &self->session,
						  &self->origin, &self->err);
	if (self->sampler_state && writer_start(&self->writer, &self->out, self->settings,
						&self->origin, &self->err) == 0) {
		status = run(self);
		writer_deinit(&self->writer);
	}
	if (self->sampler_state)
		self->sampler->close(self->sampler_state);
	session_deinit(&self->session);
	signals_deinit(&self->signals);
	return status;
}

int live_record(const struct settings *settings, char **command, const char *output_pattern)
{
	struct recording self = { .settings = settings, .sampler = &sampler_perf, .out.fd = -1 };

	if (child_prepare(&self.child, command, !output_pattern, &self.err) < 0) {
		diag_error("%s", self.err.text);
		return STATUS_OWN_FAILURE;
	}
	self.origin.is_live = true;
	for (char **word = command; *word; word++)
		command_add_word(&self.origin.command, str_from(*word));

	int status = open_output(&self, output_pattern) < 0 ? -1 : prepare_and_run(&self);
	if (status < 0) {
		diag_error("%s", self.err.text);
		child_abandon(&self.child);
	}
	output_discard(&self.out);
	buf_deinit(&self.origin.command);
	return status < 0 ? STATUS_OWN_FAILURE : status;
}
