#include "record/target/group_signals.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/mem.h"
#include "lib/io/fd.h"
#include "lib/io/syscalls.h"
#include "record/os/procfs.h"

#define NAME "pflame-witness"

struct answer {
	uint64_t signo, seen_ns;
};

/* Otherwise pkill and killall would signal both, and the program would get nothing. */
static void drop_name_of_prec(void)
{
	prctl(PR_SET_NAME, NAME);
	struct buf arguments = procfs_read("/proc/self/cmdline");

	if (arguments.len)
		strncpy(program_invocation_name, NAME, arguments.len - 1);
}

/* musl, and glibc before 2.34, have no closefrom(). */
static void close_all_but_stdin(void)
{
	id_list fds = { 0 };

	if (syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0) < 0)
		procfs_list_descriptors(&fds);
	vec_foreach (fd, &fds) {
		if (*fd != STDIN_FILENO)
			close((int)*fd);
	}
	vec_deinit(&fds);
}

static _Noreturn void serve(int socket, const sigset_t *signals)
{
	uint64_t seen_ns[NSIG] = { 0 };
	struct signalfd_siginfo info;
	uint8_t signo;

	drop_name_of_prec();
	dup2(socket, STDIN_FILENO);
	close_all_but_stdin();

	struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 },
				{ signalfd(-1, signals, SFD_NONBLOCK), POLLIN, 0 } };
	while (poll(fds, ARRAY_LEN(fds), -1) >= 0) {
		while (read(fds[1].fd, &info, sizeof(info)) == sizeof(info))
			seen_ns[info.ssi_signo] = monotonic_ns();
		if (!fds[0].revents)
			continue;
		if (read(STDIN_FILENO, &signo, 1) != 1)
			break;
		send(STDIN_FILENO, &(struct answer){ signo, seen_ns[signo] }, sizeof(struct answer),
		     MSG_NOSIGNAL);
	}
	_exit(0);
}

int group_signals_start(struct group_signals *group_signals, const sigset_t *signals,
			struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, "cannot wait for signals: %s", strerror(errno));

	pid_t pid = fork();
	if (pid == 0)
		serve(ends[1], signals);
	if (pid < 0) {
		error_format(err, "cannot start a process: %s", strerror(errno));
		close(ends[0]);
	}
	close(ends[1]);
	if (pid < 0)
		return -1;
	/* It stays stopped if the group gets SIGSTOP, and then prec alone SIGCONT. */
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 1 },
		   sizeof(struct timeval));
	*group_signals = (struct group_signals){ pid, ends[0] };
	return 0;
}

void group_signals_stop(struct group_signals *group_signals)
{
	if (!group_signals->pid)
		return;
	close(group_signals->socket);
	kill(group_signals->pid, SIGKILL);
	waitpid(group_signals->pid, NULL, 0);
}

uint64_t group_signals_last_seen_ns(const struct group_signals *group_signals, int signo)
{
	struct answer answer;

	send(group_signals->socket, &(uint8_t){ (uint8_t)signo }, 1, MSG_NOSIGNAL);
	/* Answers that came too late for earlier questions are skipped. */
	while (fd_read(group_signals->socket, &answer, sizeof(answer)) == sizeof(answer)) {
		if (answer.signo == (uint64_t)signo)
			return answer.seen_ns;
	}
	return 0;
}
