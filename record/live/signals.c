#include "record/live/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "lib/clock.h"

/* timeout(1) signals prec and then its whole group, which is still one request. */
#define SAME_INTERRUPT_NS (50 * NS_PER_MS)
#define INTERRUPT_GRACE_NS NS_PER_S

static bool is_ignored(int signo)
{
	struct sigaction action;

	return sigaction(signo, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_init(struct signals *signals, struct error *err)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	if (!is_ignored(SIGHUP))
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	/* These become failed writes, after which the program must still be waited for. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	/* A script's background job ignores Ctrl-C, but kill -INT is how the script stops it. */
	*signals = (struct signals){ .ignores_terminal = is_ignored(SIGINT) };
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals->fd < 0 ? error_set(err, "cannot wait for signals: %s", strerror(errno)) : 0;
}

void signals_deinit(struct signals *signals)
{
	close(signals->fd);
}

static _Noreturn void die_of_interrupt(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	_exit(128 + SIGINT);
}

static void on_interrupt(struct signals *signals, const struct child *child, bool from_terminal)
{
	uint64_t now = monotonic_ns();

	if (from_terminal && signals->ignores_terminal)
		return;
	if (!signals->interrupt_ns) {
		signals->asked_to_stop = true;
		signals->interrupt_ns = now;
		signals->interrupt_is_unshared = !from_terminal;
	} else if (now - signals->interrupt_ns > SAME_INTERRUPT_NS) {
		if (signals->interrupt_is_unshared)
			child_signal(child, SIGINT);
		die_of_interrupt();
	}
}

void signals_handle(struct signals *signals, struct child *child)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGINT) {
			on_interrupt(signals, child, info.ssi_code == SI_KERNEL);
		} else if (info.ssi_signo != SIGCHLD) {
			signals->asked_to_stop = true;
			child_signal(child, (int)info.ssi_signo);
		}
	}
	child_check(child);
	/*
	 * A terminal signals the program too, but kill(1) may have signalled prec alone. A second
	 * SIGINT would cut the program's clean-up short, so it gets one only if it goes on running.
	 */
	if (signals->interrupt_is_unshared &&
	    monotonic_ns() - signals->interrupt_ns > INTERRUPT_GRACE_NS) {
		signals->interrupt_is_unshared = false;
		child_signal(child, SIGINT);
	}
}
