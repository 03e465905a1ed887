/*
 * Calls that a tracer's stops, or the ignored signals that it lets through, could cut short.
 * "cut_calls MODE" exits with 0 only if they went as without one.
 *
 * whole     large transfers of each kind come back whole, with their bytes in order
 * short     those that a handler, a closed pipe or a message's end cuts short stay short
 * timeout   epoll_wait neither fails, nor ends early, nor starts its timeout again
 * stalled   a correct writer, whose reader waits for the file "enough", sends each byte once
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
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

static ssize_t send_all(int kind)
{
	struct iovec pieces[] = { { sent, 1000 },
				  { sent + 1000, SIZE / 2 - 1000 },
				  { sent, 0 },
				  { sent + SIZE / 2, SIZE / 2 } };

	if (kind == 0)
		return write(ends[1], sent, SIZE);
	if (kind == 1)
		return writev(ends[1], pieces, 4);
	if (kind == 2)
		return send(ends[1], sent, SIZE, MSG_NOSIGNAL);
	return sendmsg(ends[1], &(struct msghdr){ .msg_iov = pieces, .msg_iovlen = 4 }, 0);
}

static void whole(void)
{
	pid_t child;

	signal(SIGUSR1, SIG_IGN);
	for (int round = 0; round < 12; round++) {
		int kind = round % 4;

		CHECK((kind < 2 ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
		if (!(child = fork())) {
			read_all((int[]){ 0, SIGWINCH, SIGUSR1 }[round / 4]);
			_exit(0);
		}
		CHECK(send_all(kind) == SIZE);
		join(child);
	}
	if (!(child = fork())) {
		CHECK(write(ends[1], sent, 100) == 100);
		disturb_parent(SIGCHLD);
		_exit(write(ends[1], sent + 100, SIZE - 100) != SIZE - 100);
	}
	CHECK(recv(ends[0], got, SIZE, MSG_WAITALL) == SIZE && memcmp(sent, got, SIZE) == 0);
	join(child);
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

/* The signals never stop, so a timeout that started again would never end. */
static void timeout(void)
{
	struct epoll_event event;
	pid_t parent = getpid(), child = fork();

	while (!child) {
		usleep(20000);
		if (kill(parent, SIGWINCH) < 0)
			_exit(0);
	}

	double start = now();
	CHECK(epoll_wait(epoll_create1(0), &event, 1, 200) == 0);
	CHECK(now() - start >= 0.2);
	kill(child, SIGKILL);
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
	if (!strcmp(mode, "whole"))
		whole();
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
