#include "record/samplers/ptrace/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "record/os/sched_slice.h"
#include "record/perf/event_open.h"
#include "record/perf/event_spec.h"
#include "record/samplers/ptrace/follow.h"
#include "record/samplers/ptrace/stops.h"

/* A thread that has not run for this many rounds takes turns with the other idle ones. */
#define POLLS_UNTIL_IDLE 32
#define IDLE_THREADS_PER_ROUND 32
#define STOPS_PER_ROUND 64

/* Each delivery wakes prec, so events gather for a moment. */
#define DELIVERY_NS (5 * NS_PER_MS)
#define DELIVERY_BYTES ((size_t)128 << 10)

/* A thread on a CPU stops within this time. If we slept, it would wait for our CPU to wake. */
#define SPIN_NS (40 * NS_PER_US)

/* Stopping a thread takes tens of microseconds. If a signal stops it first, the sample is there. */
#define RUN_PER_SIGNAL_MIN_NS (200 * NS_PER_US)
#define HARMLESS_SIGNALS 1000

/* For reading a process's mappings, and its program. */
#define SPARE_DESCRIPTORS 16

#define ATTACH_SECONDS_MAX 20
#define LAST_STOPS_NS (200 * NS_PER_MS)
/* Only a thread that is frozen, or starved of a CPU, takes long to leave one. */
#define LAST_RESUMES_NS (10 * NS_PER_S)

struct loop {
	struct tracer *tracer;
	int signal_fd;
	uint64_t round_ns, delivery_ns; /* when each is next due */
	uint64_t spin_until_ns;
	size_t round_count;
	bool may_have_stops;
};

/* Returns a descriptor for the signals that matter. */
static int set_up_process(void)
{
	sigset_t set;

	/* Out of the terminal's reach, so that Ctrl-Z cannot stop us before the program. */
	setsid();
	prctl(PR_SET_NAME, "pflame-tracer");
	prctl(PR_SET_TIMERSLACK, 1);
	sched_slice_shorten();
	event_raise_own_limit(RLIMIT_NOFILE);
	thread_stat_keep_files_below(sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGALRM, SIG_DFL);
	/* A signal to the whole cgroup, as Slurm and systemd send, is meant for the program. */
	sigfillset(&set);
	sigdelset(&set, SIGALRM);
	sigprocmask(SIG_SETMASK, &set, NULL);
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	return signalfd(-1, &set, SFD_NONBLOCK);
}

/* Stops that come together give one SIGCHLD. Asking about its thread spares a search of all. */
static void take_signals(struct loop *loop)
{
	struct signalfd_siginfo infos[4];
	ssize_t len = read(loop->signal_fd, infos, sizeof(infos));

	for (ssize_t i = 0; i < len / (ssize_t)sizeof(*infos); i++) {
		if (infos[i].ssi_signo != SIGCHLD) {
			loop->tracer->is_leaving = true;
			continue;
		}
		stops_handle(loop->tracer, infos[i].ssi_pid);
		loop->may_have_stops = true;
		loop->spin_until_ns = 0;
	}
}

static void poll_tracee(struct tracer *tracer, struct tracee *tracee)
{
	struct layout *layout = &tracee->process->layout;
	struct layout_reader reader = follow_reader(tracer, tracee);
	struct sample_timing *timing = &tracee->timing;
	uint64_t faults = timing->stat.faults;
	bool has_run = sample_timing_poll(timing);

	if (timing->stat.faults != faults)
		layout_note_fault(layout);
	if (has_run && timing->stat.state == 'R') {
		layout_refresh(layout, reader);
		layout_check_ahead(layout, reader);
	}
	if (!has_run)
		return;
	follow_comm(tracer, tracee);
	if (!cpus_include(tracer->target->cpus, timing->stat.cpu))
		sample_timing_skip(timing);
	else if (sample_timing_is_due(timing, tracer->period_ns) && layout_allows_sample(layout))
		stops_ask_for_sample(tracee);
}

static bool can_be_sampled(const struct tracee *tracee)
{
	return !tracee->owes_sample && !tracee->is_listening && !tracee->process->is_before_exec &&
	       !tracee->process->checking_tid;
}

static void do_round(struct loop *loop)
{
	struct tracer *tracer = loop->tracer;
	size_t turns = 1 + tracer->tracees.all.count / IDLE_THREADS_PER_ROUND;

	loop->round_count++;
	/* Backwards, since the last thread takes the place of one that ends. */
	for (size_t i = tracer->tracees.all.count; i--;) {
		if (i >= tracer->tracees.all.count)
			continue;

		struct tracee *tracee = tracer->tracees.all.items[i];
		if (!can_be_sampled(tracee) || (tracee->timing.idle_polls >= POLLS_UNTIL_IDLE &&
						(i + loop->round_count) % turns))
			continue;
		poll_tracee(tracer, tracee);
		if (tracee->is_interrupted && tracee->timing.was_on_cpu)
			loop->spin_until_ns = monotonic_ns() + SPIN_NS;
		/* No thread should stay stopped for the rest of a long round. */
		if (tracee->is_interrupted || loop->spin_until_ns)
			take_signals(loop);
	}
}

static void start_sampling(struct loop *loop)
{
	vec_foreach (tracee, &loop->tracer->tracees.all) {
		sample_timing_poll(&(*tracee)->timing);
		sample_timing_skip(&(*tracee)->timing);
	}
	loop->tracer->is_sampling = true;
	loop->round_ns = monotonic_ns();
}

static void take_command(struct loop *loop)
{
	char command = COMMAND_LEAVE;

	if (recv(loop->tracer->channel.fd, &command, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN)
		return;
	if (command == COMMAND_START)
		start_sampling(loop);
	else
		loop->tracer->is_leaving = true;
}

static void deliver(struct loop *loop)
{
	struct tracer *tracer = loop->tracer;

	if (tracer->lost)
		channel_put_event(&tracer->channel, &(struct event){ .kind = EVENT_LOST,
								     .time_ns = monotonic_ns(),
								     .lost = tracer->lost });
	tracer->lost = 0;
	channel_send(&tracer->channel);
	if (!channel_backlog(&tracer->channel))
		loop->delivery_ns = monotonic_ns() + DELIVERY_NS;
}

/* Waits until something happens or the deadline comes, and deals with it. */
static void serve(struct loop *loop, uint64_t deadline_ns)
{
	struct tracer *tracer = loop->tracer;
	size_t backlog = channel_backlog(&tracer->channel);
	uint64_t now = monotonic_ns();
	bool should_deliver = backlog >= DELIVERY_BYTES ||
			      (backlog && (now >= loop->delivery_ns || tracer->is_leaving));
	struct pollfd fds[] = {
		{ loop->signal_fd, POLLIN, 0 },
		{ tracer->is_leaving && !backlog ? -1 : tracer->channel.fd,
		  (short)((tracer->is_leaving ? 0 : POLLIN) | (should_deliver ? POLLOUT : 0)), 0 },
	};

	if (backlog && !should_deliver && loop->delivery_ns < deadline_ns)
		deadline_ns = loop->delivery_ns;
	if (now >= tracer->timeout_ns)
		stops_end_waits(tracer, now);
	if (tracer->timeout_ns < deadline_ns)
		deadline_ns = tracer->timeout_ns;

	bool may_sleep = !loop->may_have_stops && now >= loop->spin_until_ns;
	uint64_t left_ns = may_sleep && deadline_ns > now ? deadline_ns - now : 0;
	struct timespec timeout = { (time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S) };
	ppoll(fds, ARRAY_LEN(fds), &timeout, NULL);
	if (fds[0].revents)
		take_signals(loop);
	for (int i = 0; i < STOPS_PER_ROUND && loop->may_have_stops; i++)
		loop->may_have_stops = stops_handle(tracer, 0);
	if (fds[1].revents & ~POLLIN)
		deliver(loop);
	if (fds[1].revents & ~POLLOUT)
		take_command(loop);
}

static bool has_resume(const struct tracee *tracee)
{
	return tracee->resume.state == RESUME_UNDER_WAY;
}

static bool awaits_stop(const struct tracee *tracee)
{
	return tracee->is_interrupted || has_resume(tracee);
}

static bool is_true_of_any(const struct tracer *tracer, bool (*test)(const struct tracee *))
{
	vec_foreach (tracee, &tracer->tracees.all) {
		if (test(*tracee))
			return true;
	}
	return false;
}

static void serve_while(struct loop *loop, bool (*test)(const struct tracee *), uint64_t most_ns)
{
	uint64_t deadline_ns = monotonic_ns() + most_ns;

	while (is_true_of_any(loop->tracer, test) && monotonic_ns() < deadline_ns)
		serve(loop, deadline_ns);
}

static void report_frequent_signals(struct tracer *tracer)
{
	if (tracer->signal_count > HARMLESS_SIGNALS &&
	    tracer->sampled_ns / tracer->signal_count < RUN_PER_SIGNAL_MIN_NS)
		channel_put_text(
			&tracer->channel, MESSAGE_NOTE,
			"signals came so often that ptrace's samples lean to the places that took them; only perf events give such a program's true shares");
}

/* A call that we have interrupted can be fixed only at the stop that follows. */
static _Noreturn void leave(struct loop *loop)
{
	struct tracer *tracer = loop->tracer;

	tracer->is_leaving = true;
	serve_while(loop, awaits_stop, LAST_STOPS_NS);
	stops_end_resumes(tracer);
	serve_while(loop, has_resume, LAST_RESUMES_NS);
	report_frequent_signals(tracer);
	deliver(loop);
	while (channel_backlog(&tracer->channel))
		serve(loop, NEVER);
	_exit(0);
}

static int attach(struct loop *loop, uint32_t child_pid, struct error *err)
{
	loop->signal_fd = set_up_process();
	if (loop->signal_fd < 0)
		return error_set(err, "cannot wait for signals: %s", strerror(errno));
	/* Seizing waits for an exec, which waits for us to collect the threads that it ends. */
	alarm(ATTACH_SECONDS_MAX);

	int status = follow_target(loop->tracer, child_pid, err);
	alarm(0);
	signal(SIGALRM, SIG_IGN);
	return status;
}

/* Rounds keep their beat, but leave at least as much time between them as they take. */
static void plan_round(struct loop *loop, uint64_t start_ns)
{
	uint64_t now = monotonic_ns(), period_ns = loop->tracer->period_ns;

	loop->round_ns += period_ns;
	if (loop->round_ns < start_ns + period_ns / 2)
		loop->round_ns = start_ns + period_ns;
	if (loop->round_ns < now + (now - start_ns))
		loop->round_ns = now + (now - start_ns);
}

_Noreturn void tracer_run(struct tracer *tracer, uint32_t child_pid)
{
	struct loop loop = { .tracer = tracer, .round_ns = monotonic_ns() };
	struct error err;

	if (attach(&loop, child_pid, &err) < 0) {
		channel_put_text(&tracer->channel, MESSAGE_FAILED, err.text);
		leave(&loop);
	}
	channel_put_text(&tracer->channel, MESSAGE_READY, "");
	while (!tracer->is_leaving) {
		uint64_t now = monotonic_ns();

		if (tracer->is_sampling && now >= loop.round_ns) {
			do_round(&loop);
			plan_round(&loop, now);
		}
		serve(&loop, tracer->is_sampling ? loop.round_ns : now + NS_PER_S);
	}
	leave(&loop);
}
