/*
 * Calls that a tracer's stops, or the ignored signals that it lets through, could cut short.
 * "cut_calls MODE" exits with 0 only if they went as without one.
 *
 * whole     large transfers of each kind come back whole, with their bytes in order
 * short     those that a handler, a closed pipe or a message's end cuts short stay short
 * sources   so do reads of random bytes, and copies between files
 * timeout   waits of each kind neither fail, nor end early, nor start their timeouts again
 * handled   but a handler ends them, and the next wait has its whole time
 * stalled   a correct writer, whose reader waits for the file "enough", sends each byte once
 *
 * A seccomp filter kills the program at a call that it does not make itself.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : failed(#condition))
#define SIZE (2 << 20)

static char sent[SIZE], got[SIZE];
static int ends[2];

static void failed(const char *condition)
{
	fprintf(stderr, "cut_calls: not true: %s (errno %d)\n", condition, errno);
	_exit(1);
}

static void forbid(unsigned number)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }) == 0);
}

static void join(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Returns once the parent is blocked, and then signals it. */
static void disturb_parent(int signo)
{
	char path[32], text[256] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	while (!strstr(text, ") S ")) {
		int fd = open(path, O_RDONLY);

		CHECK(read(fd, text, sizeof(text) - 1) > 0);
		close(fd);
		usleep(2000);
	}
	kill(getppid(), signo);
	usleep(2000);
}

static void read_all(int signo)
{
	for (ssize_t done = 0, len, round = 0; done < SIZE; done += len) {
		if (signo && round++ < 2)
			disturb_parent(signo);
		len = read(ends[0], got + done, (size_t)(SIZE - done));
		CHECK(len > 0);
	}
	CHECK(memcmp(sent, got, SIZE) == 0);
}

#define PIECES_OF(bytes)                                                            \
	{                                                                           \
		{ bytes, 1000 }, { (bytes) + 1000, SIZE / 2 - 1000 }, { bytes, 0 }, \
		{                                                                   \
			(bytes) + SIZE / 2, SIZE / 2                                \
		}                                                                   \
	}

static struct iovec sent_pieces[] = PIECES_OF(sent), got_pieces[] = PIECES_OF(got);

static int file_of_sent(void)
{
	int fd = fileno(tmpfile());

	CHECK(pwrite(fd, sent, SIZE, 0) == SIZE);
	return fd;
}

enum {
	BY_WRITE,
	BY_WRITEV,
	BY_PWRITEV2,
	BY_SEND,
	BY_SENDMSG,
	BY_SENDFILE,
	WAYS
};

static ssize_t send_all(int way)
{
	if (way == BY_WRITE)
		return write(ends[1], sent, SIZE);
	if (way == BY_SEND)
		return send(ends[1], sent, SIZE, MSG_NOSIGNAL);
	forbid(SYS_write);
	forbid(SYS_sendto);
	if (way == BY_WRITEV)
		return writev(ends[1], sent_pieces, 4);
	if (way == BY_PWRITEV2)
		return pwritev2(ends[1], sent_pieces, 4, -1, 0);
	if (way == BY_SENDFILE)
		return sendfile(ends[1], file_of_sent(), NULL, SIZE);
	return sendmsg(ends[1], &(struct msghdr){ .msg_iov = sent_pieces, .msg_iovlen = 4 }, 0);
}

static void send_while_disturbed(int way, int signo)
{
	pid_t child;

	CHECK((way < BY_SEND ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
	if (!(child = fork())) {
		close(ends[1]);
		read_all(signo);
		_exit(0);
	}
	CHECK(send_all(way) == SIZE);
	join(child);
}

static void whole(void)
{
	struct msghdr message = { .msg_iov = got_pieces, .msg_iovlen = 4 };
	pid_t child;

	signal(SIGUSR1, SIG_IGN);
	for (int round = 0; round < 4 * WAYS; round++) {
		if (!(child = fork())) {
			send_while_disturbed(round % WAYS, (int[]){ 0, SIGWINCH, SIGUSR1,
								    SIGCONT }[round / WAYS]);
			_exit(0);
		}
		join(child);
	}
	CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	for (int by_message = 0; by_message < 2; by_message++) {
		if (!(child = fork())) {
			CHECK(write(ends[1], sent, 100) == 100);
			disturb_parent(SIGCHLD);
			_exit(write(ends[1], sent + 100, SIZE - 100) != SIZE - 100);
		}
		memset(got, 0, SIZE);
		CHECK((by_message ? recvmsg(ends[0], &message, MSG_WAITALL)
				  : recv(ends[0], got, SIZE, MSG_WAITALL)) == SIZE);
		CHECK(memcmp(sent, got, SIZE) == 0);
		join(child);
		forbid(SYS_recvfrom);
	}
}

/* After a cut, the tracer avoids a thread's calls for a while. So each has a process of its own. */
static void sources(void)
{
	int fd = open("/dev/urandom", O_RDONLY), from = file_of_sent(), to = fileno(tmpfile());

	for (int way = 0; way < 6; way++) {
		pid_t child = fork();

		if (child) {
			join(child);
			continue;
		}
		for (int i = 0; i < 3; i++) {
			CHECK((way == 0   ? getrandom(got, SIZE, 0)
			       : way == 1 ? pread(fd, got, SIZE, 0)
			       : way == 2 ? readv(fd, got_pieces, 4)
			       : way == 3 ? preadv(fd, got_pieces, 4, 0)
			       : way == 4 ? sendfile(to, from, &(off_t){ 0 }, SIZE)
					  : copy_file_range(from, &(off_t){ 0 }, to, NULL, SIZE,
							    0)) == SIZE);
			CHECK(way < 4 ||
			      (pread(to, got, SIZE, lseek(to, 0, SEEK_CUR) - SIZE) == SIZE &&
			       memcmp(sent, got, SIZE) == 0));
			CHECK(memcmp(got + SIZE - 16, (char[16]){ 0 }, 16) != 0);
		}
		_exit(0);
	}
}

static void do_nothing(int signo)
{
}

static void stay_short(void)
{
	pid_t child;

	signal(SIGUSR1, do_nothing);
	signal(SIGPIPE, SIG_IGN);
	for (int closes = 0; closes < 2; closes++) {
		CHECK(pipe(ends) == 0);
		if (!(child = fork())) {
			disturb_parent(SIGWINCH);
			disturb_parent(closes ? 0 : SIGUSR1);
			_exit(0);
		}
		if (closes)
			close(ends[0]);
		CHECK(write(ends[1], sent, SIZE) == fcntl(ends[1], F_GETPIPE_SZ));
		join(child);
	}
	CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	for (int i = 0; i < 5000; i++) {
		CHECK(write(ends[1], sent, 20000) == 20000);
		CHECK(recv(ends[0], got, SIZE, MSG_WAITALL) == 20000);
	}
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define WAITS 7

/* Waits for 0.1 s. Returns 0 if that ran out, or else the error. */
static int wait_for_nothing(int way)
{
	struct timespec limit = { 0, 100000000 }, left = limit;
	struct epoll_event event;
	sigset_t none;

	sigemptyset(&none);

	long result = way == 0   ? epoll_wait(epoll_create1(0), &event, 1, 100)
		      : way == 1 ? poll(NULL, 0, 100)
		      : way == 2 ? nanosleep(&limit, NULL)
		      : way == 3 ? nanosleep(&left, &left)
		      : way == 4 ? ppoll(NULL, 0, &limit, NULL)
		      : way == 5 ? sigtimedwait(&none, NULL, &limit)
				 : syscall(SYS_futex, &(int){ 0 }, FUTEX_WAIT, 0, &limit);
	CHECK(way < 5 || result < 0);
	return result == 0 || errno == (way == 5 ? EAGAIN : ETIMEDOUT) ? 0 : errno;
}

static void wait_in_full(int way)
{
	double start = now();

	CHECK(wait_for_nothing(way) == 0);
	CHECK(now() - start >= 0.1);
}

/* The signals never stop, so a timeout that started again would never end. */
static void timeout(void)
{
	pid_t parent = getpid(), child = fork();

	for (int i = 0; !child; i++) {
		usleep(10000);
		if (kill(parent, i % 3 ? SIGWINCH : SIGCONT) < 0)
			_exit(0);
	}
	for (int way = 0; way < WAITS; way++)
		wait_in_full(way);
	kill(child, SIGKILL);
}

/* On a busy machine, the handler may come too late. */
static void handled(void)
{
	int ended = 0;

	signal(SIGUSR1, do_nothing);
	for (int way = 0; way < WAITS; way++) {
		pid_t child = fork();

		if (!child) {
			disturb_parent(SIGWINCH);
			disturb_parent(SIGUSR1);
			_exit(0);
		}
		ended += wait_for_nothing(way) == EINTR;
		join(child);
		wait_in_full(way);
	}
	CHECK(ended > WAITS / 2);
}

static void stalled(void)
{
	CHECK(pipe(ends) == 0);

	pid_t child = fork();
	if (!child) {
		close(ends[1]);
		disturb_parent(SIGWINCH);
		close(creat("ready", 0600));
		while (access("enough", F_OK) < 0)
			usleep(10000);
		read_all(0);
		_exit(read(ends[0], got, 1) != 0);
	}
	for (ssize_t done = 0, len; done < SIZE; done += len) {
		len = write(ends[1], sent + done, (size_t)(SIZE - done));
		CHECK(len > 0);
	}
	close(ends[1]);
	join(child);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	for (int i = 0; i < SIZE; i++)
		sent[i] = (char)(i % 251);
	forbid(SYS_restart_syscall);
	if (!strcmp(mode, "whole"))
		whole();
	else if (!strcmp(mode, "sources"))
		sources();
	else if (!strcmp(mode, "handled"))
		handled();
	else if (!strcmp(mode, "short"))
		stay_short();
	else if (!strcmp(mode, "timeout"))
		timeout();
	else if (!strcmp(mode, "stalled"))
		stalled();
	else
		return 2;
	return 0;
}
