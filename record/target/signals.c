#include "record/target/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "lib/base/clock.h"

/*
 * Copies of a signal that come this close are one request: timeout(1) signals prec and then its
 * group, and systemd each process in turn.
 */
#define SAME_REQUEST_NS (50 * NS_PER_MS)
/* How long a wrapper in prec's group, such as pflame-ci, may take to pass on what the group got. */
#define RELAY_NS NS_PER_S

struct arrival {
	struct signalfd_siginfo info;
	uint64_t earliest_ns, latest_ns; /* it came between these */
	bool aborts;
};

static bool is_ignored(int signo)
{
	struct sigaction action;

	return sigaction(signo, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static bool suspends(int signo)
{
	return signo == SIGTSTP || signo == SIGTTIN || signo == SIGTTOU;
}

static sigset_t signals_to_take(const struct child *child)
{
	sigset_t set;

	if (child->has_ended) {
		sigemptyset(&set);
		sigaddset(&set, SIGHUP);
		sigaddset(&set, SIGINT);
		sigaddset(&set, SIGTERM);
		return set;
	}
	sigfillset(&set);
	/* A fault whose signal is blocked skips its handler: file_guard.c's, or the sanitizer's. */
	sigdelset(&set, SIGBUS);
#ifdef __SANITIZE_ADDRESS__
	sigdelset(&set, SIGSEGV);
#endif
	return set;
}

int signals_init(struct signals *signals, const struct child *child, struct error *err)
{
	sigset_t set = signals_to_take(child);

	*signals = (struct signals){ .read_ns = monotonic_ns(),
				     .ignores_interrupt = is_ignored(SIGINT),
				     .ignores_hangup = is_ignored(SIGHUP) };
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* These become failed writes, after which the program must still be waited for. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_set(err, "cannot wait for signals: %s", strerror(errno));
	return child->has_ended ? 0 : group_signals_start(&signals->group_signals, &set, err);
}

void signals_deinit(struct signals *signals)
{
	group_signals_stop(&signals->group_signals);
	vec_deinit(&signals->arrivals);
	close(signals->fd);
}

/* Lets the signal end or suspend prec. */
static void take_default_action(int signo)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signo);
	signal(signo, SIG_DFL);
	raise(signo);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

/* The kernel's word to prec about its own children, limits and writes. */
static bool is_own_affair(const struct signalfd_siginfo *info)
{
	if (info->ssi_signo == SIGCHLD || info->ssi_signo == SIGXCPU)
		return info->ssi_code > 0;
	return info->ssi_pid == (uint32_t)getpid();
}

static bool asks_to_stop(const struct signals *signals, const struct signalfd_siginfo *info)
{
	/* A script's background job ignores Ctrl-C, but kill -INT is how the script stops it. */
	if (info->ssi_signo == SIGINT)
		return info->ssi_code != SI_KERNEL || !signals->ignores_interrupt;
	return info->ssi_signo == SIGTERM ||
	       (info->ssi_signo == SIGHUP && !signals->ignores_hangup);
}

/* As in the kernel, SIGCONT and the signals that suspend undo each other until they are delivered.
 */
static void note_job_control(struct signals *signals, int signo)
{
	signals->suspension = signo == SIGCONT ? 0 : signo;
	vec_foreach (earlier, &signals->arrivals) {
		int other = (int)earlier->info.ssi_signo;

		if (signo == SIGCONT ? suspends(other) : other == SIGCONT)
			earlier->info.ssi_signo = 0;
	}
}

static void read_arrivals(struct signals *signals)
{
	struct arrival arrival = { .earliest_ns = signals->read_ns };

	signals->read_ns = monotonic_ns();
	while (read(signals->fd, &arrival.info, sizeof(arrival.info)) == sizeof(arrival.info)) {
		int signo = (int)arrival.info.ssi_signo;
		bool stops = asks_to_stop(signals, &arrival.info);

		if (is_own_affair(&arrival.info))
			continue;
		arrival.latest_ns = monotonic_ns();
		if (stops && !signals->stopped_by)
			signals->stopped_by = signo;
		if (stops && signo == SIGINT && !signals->interrupt_ns)
			signals->interrupt_ns = arrival.latest_ns;
		arrival.aborts = stops && signo == SIGINT &&
				 arrival.latest_ns - signals->interrupt_ns > SAME_REQUEST_NS;
		if (signo == SIGCONT || suspends(signo))
			note_job_control(signals, signo);
		vec_push(&signals->arrivals, arrival);
	}
}

static bool was_seen_since(const struct signals *signals, const struct arrival *arrival,
			   uint64_t slack_ns)
{
	uint64_t seen_ns =
		group_signals_last_seen_ns(&signals->group_signals, (int)arrival->info.ssi_signo);

	return seen_ns && seen_ns + slack_ns >= arrival->earliest_ns;
}

static void pass_on(const struct signals *signals, const struct child *child,
		    const struct arrival *arrival)
{
	const struct signalfd_siginfo *info = &arrival->info;
	int signo = (int)info->ssi_signo;

	if (was_seen_since(signals, arrival, SAME_REQUEST_NS)) {
		/* Without prec, a program that makes a group of its own would lead this one. */
		if (getpgid(child->pid) != getpgrp() && getpgrp() == getpid())
			kill(child->pid, signo);
	} else if (info->ssi_pid == (uint32_t)child->pid && !asks_to_stop(signals, info)) {
		/* As from an X server, which tells its parent that it is ready. */
		if (getppid() > 1)
			kill(getppid(), signo);
	} else if (info->ssi_code == SI_QUEUE) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only passed on */
		union sigval value = { .sival_ptr = (void *)(uintptr_t)info->ssi_ptr };

		sigqueue(child->pid, signo, value);
	} else {
		kill(child->pid, signo);
	}
}

static bool is_relayed(const struct signals *signals, const struct arrival *arrival)
{
	pid_t parent = getppid();

	return signals->group_signals.pid && parent && arrival->info.ssi_pid == (uint32_t)parent &&
	       getpgid(parent) == getpgrp() && was_seen_since(signals, arrival, RELAY_NS);
}

/* Each waits for the witness's copy, which may come later than prec's. */
static void settle_arrivals(struct signals *signals, const struct child *child)
{
	size_t kept = 0;

	vec_foreach (arrival, &signals->arrivals) {
		if (!child->has_ended && signals->read_ns < arrival->latest_ns + SAME_REQUEST_NS) {
			signals->arrivals.items[kept++] = *arrival;
			continue;
		}
		if (!arrival->info.ssi_signo || is_relayed(signals, arrival))
			continue;
		if (!child->has_ended)
			pass_on(signals, child, arrival);
		if (arrival->aborts) {
			take_default_action(SIGINT);
			_exit(128 + SIGINT);
		}
	}
	signals->arrivals.count = kept;
}

void signals_handle(struct signals *signals, struct child *child)
{
	/* In this order, the child's end is never seen before the signal to the group that caused
	 * it. */
	read_arrivals(signals);
	child_check(child);
	if (child->has_ended)
		read_arrivals(signals);
	settle_arrivals(signals, child);
	/* The shell takes the job for stopped when prec is, and the program may choose to go on. */
	if (signals->suspension && child_is_stopped(child)) {
		take_default_action(signals->suspension);
		signals->suspension = 0;
	}
}

void signal_add_name(struct buf *text, int signo)
{
	/* Those that end a process. musl, and glibc before 2.32, have no sigabbrev_np(). */
#define NAMED(signal) [signal] = #signal
	static const char *const names[] = {
		NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT),   NAMED(SIGILL),  NAMED(SIGTRAP),
		NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),    NAMED(SIGKILL), NAMED(SIGUSR1),
		NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE),   NAMED(SIGALRM), NAMED(SIGTERM),
		NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGVTALRM), NAMED(SIGPROF), NAMED(SIGIO),
		NAMED(SIGPWR),  NAMED(SIGSYS)
	};
#undef NAMED

	if ((size_t)signo < ARRAY_LEN(names) && names[signo])
		buf_printf(text, "%s (%s)", names[signo], strsignal(signo));
	else
		buf_printf(text, "signal %d", signo);
}
