/*
 * Things that a tracer could spoil. "traced MODE" exits with 0 only if they went as without one.
 *
 * signals    real-time signals arrive once each, in order, with their siginfo
 * stops      a busy child is seen to stop and to continue, and does nothing in between
 * blocked    threads in epoll_wait are not interrupted, not even by signals that are ignored
 * shared     nor by those to the whole process, which a thread that is sampled may take first
 * entering   nor is one that enters it over and over; main;computes;burn has nearly all the time
 * exec       a second thread calls exec, and the new program runs main;after_exec;burn
 * spawn      children of vfork and posix_spawn give their status
 * transfers  large reads of /dev/zero and of random bytes come back whole
 * handoff    two threads wake each other in turn; main;handoff;burn and answer;burn have the time
 * leak       a thread runs burn, another is blocked, and main leaks a block
 * debugger   a child asks to be traced by its parent
 * recursion LEVELS   a thread runs in_thread;recurse x LEVELS;burn
 * nested     main;with_stack_inside;...;on_signal;burn, on a sigaltstack within the main stack
 * server THREADS     that many threads are blocked, short ones come and go, and signals are
 *            counted, until the file "enough" appears
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define CHECK(condition) ((condition) ? (void)0 : failed(#condition))

static _Thread_local volatile long sink;
static volatile sig_atomic_t received;

static void failed(const char *condition)
{
	fprintf(stderr, "traced: not true: %s (errno %d)\n", condition, errno);
	_exit(1);
}

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

FRAME void burn(double seconds)
{
	for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
		for (int i = 0; i < 50000; i++)
			sink += i;
	}
}

static pthread_t start_thread(void *(*function)(void *), void *arg, size_t stack_size)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, stack_size);
	CHECK(pthread_create(&thread, &attr, function, arg) == 0);
	pthread_attr_destroy(&attr);
	return thread;
}

static void *wait_for_ever(void *unused)
{
	static int fd;
	struct epoll_event event;

	if (!fd)
		fd = epoll_create1(0);
	epoll_wait(fd, &event, 1, -1);
	failed("epoll_wait went on waiting");
	return unused;
}

static void count_signal(int signo, siginfo_t *info, void *context)
{
	if (info->si_code != SI_QUEUE || info->si_pid != getpid() ||
	    info->si_value.sival_int != received)
		_exit(3);
	received++;
}

/* Only the calling thread takes them. */
static void count_signals(void)
{
	sigaction(SIGRTMIN,
		  &(struct sigaction){ .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO },
		  NULL);
}

static void send_signals(int count)
{
	static int sent;

	while (count--)
		CHECK(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){ sent++ }) == 0);
	CHECK(received == sent);
}

static void signals(void)
{
	count_signals();
	for (int i = 0; i < 30; i++) {
		send_signals(10);
		burn(0.001);
	}
}

static void stops(void)
{
	volatile long *progress =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = fork();
	int status;

	if (!child) {
		for (;;)
			++*progress;
	}
	for (int i = 0; i < 5; i++) {
		for (long before = *progress; *progress == before;)
			usleep(2000);
		kill(child, SIGSTOP);
		CHECK(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);

		long stopped_at = *progress;
		usleep(10000);
		CHECK(*progress == stopped_at);
		kill(child, SIGCONT);
		CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
	}
	kill(child, SIGTERM);
	CHECK(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGTERM);
}

static void blocked(void)
{
	pthread_t thread = start_thread(wait_for_ever, NULL, 1 << 16);

	signal(SIGUSR1, SIG_IGN);
	for (int i = 0; i < 10; i++) {
		burn(0.005);
		pthread_kill(thread, i % 2 ? SIGWINCH : SIGUSR1);
	}
}

static void *burn_for_ever(void *unused)
{
	for (;;)
		burn(1);
	return unused;
}

static void shared(void)
{
	int fd = epoll_create1(0), ends[2];
	struct epoll_event event;
	pid_t parent = getpid();

	CHECK(pipe(ends) == 0);
	if (!fork()) {
		close(ends[1]);
		for (char signo; read(ends[0], &signo, 1) == 1; kill(parent, signo))
			usleep(300);
		_exit(0);
	}
	start_thread(burn_for_ever, NULL, 1 << 16);
	/* Until one has reached the thread, the tracer does not follow its calls. */
	for (int i = 0; i < 230; i++) {
		CHECK(write(ends[1], &(char){ SIGWINCH }, 1) == 1);
		CHECK(epoll_wait(fd, &event, 1, 2) == 0 || i < 30);
	}
}

FRAME void computes(void)
{
	burn(0.0003);
	NO_TAIL_CALL();
}

static void entering(void)
{
	int fd = epoll_create1(0);
	struct epoll_event event;

	for (int i = 0; i < 300; i++) {
		computes();
		CHECK(epoll_wait(fd, &event, 1, 1) == 0);
	}
}

static void *exec_self(void *name)
{
	burn(0.02);
	execl("/proc/self/exe", name, "after-exec", (char *)NULL);
	failed("exec works");
	return NULL;
}

FRAME void after_exec(void)
{
	burn(0.1);
	NO_TAIL_CALL();
}

static void spawn(void)
{
	char *argv[] = { "sh", "-c", "exit 7", NULL };
	int status;
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (!child)
		_exit(5);
	CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5);
	CHECK(posix_spawnp(&child, "sh", NULL, NULL, argv, environ) == 0);
	CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
}

FRAME void transfers(void)
{
	static char bytes[8 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	/* Seldom ask for the CPU time: the kernel preempts a thread there if its turn is over. */
	for (double end = cpu_seconds() + 0.3; cpu_seconds() < end;) {
		for (int i = 0; i < 100; i++)
			CHECK(read(fd, bytes, sizeof(bytes)) == sizeof(bytes));
	}
	CHECK(getrandom(bytes, sizeof(bytes), 0) == sizeof(bytes));
}

static int there[2], back[2];

static void *answer(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1;) {
		burn(0.0001);
		CHECK(write(back[1], &byte, 1) == 1);
	}
	return unused;
}

FRAME void handoff(void)
{
	char byte = 0;

	CHECK(pipe(there) == 0 && pipe(back) == 0);
	start_thread(answer, NULL, 1 << 16);
	while (cpu_seconds() < 0.2) {
		burn(0.0002);
		CHECK(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
	}
}

FRAME void *burn_in_thread(void *seconds)
{
	burn(*(double *)seconds);
	return NULL;
}

/* LeakSanitizer's own check would break epoll_wait. */
static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

FRAME void leak(void)
{
	start_thread(sleep_for_ever, NULL, 1 << 20);
	pthread_join(start_thread(burn_in_thread, &(double){ 0.05 }, 1 << 20), NULL);
	for (int i = 0; i < 10 && getenv("LEAK"); i++)
		sink = (long)malloc(100); /* NOLINT(clang-analyzer-unix.Malloc) */
}

#ifdef WITH_PTRACE
static void debugger(void)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(ptrace(PTRACE_TRACEME, 0, 0, 0) < 0);
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}
#endif

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME void recurse(long levels)
{
	if (levels > 1)
		recurse(levels - 1);
	else
		burn(0.05);
	NO_TAIL_CALL();
}

FRAME void *in_thread(void *levels)
{
	recurse(strtol(levels, NULL, 10));
	return NULL;
}

FRAME void on_signal(int signo)
{
	burn(0.1); /* NOLINT(bugprone-signal-handler): raise() delivers it */
	NO_TAIL_CALL();
}

FRAME void with_stack_inside(void)
{
	char other[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = other, .ss_size = sizeof(other) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

FRAME void server(long thread_count)
{
	count_signals();
	while (thread_count--)
		start_thread(wait_for_ever, NULL, 1 << 16);
	close(creat("ready", 0600));
	while (access("enough", F_OK) < 0) {
		pthread_t thread = start_thread(burn_in_thread, &(double){ 0.003 }, 1 << 16);

		send_signals(5);
		pthread_join(thread, NULL);
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "signals")) {
		signals();
	} else if (!strcmp(mode, "stops")) {
		stops();
	} else if (!strcmp(mode, "blocked")) {
		blocked();
	} else if (!strcmp(mode, "shared")) {
		shared();
	} else if (!strcmp(mode, "entering")) {
		entering();
	} else if (!strcmp(mode, "exec")) {
		start_thread(wait_for_ever, NULL, 1 << 16);
		pthread_join(start_thread(exec_self, argv[0], 1 << 16), NULL);
	} else if (!strcmp(mode, "after-exec")) {
		after_exec();
	} else if (!strcmp(mode, "spawn")) {
		spawn();
	} else if (!strcmp(mode, "transfers")) {
		transfers();
	} else if (!strcmp(mode, "handoff")) {
		handoff();
	} else if (!strcmp(mode, "leak")) {
		leak();
#ifdef WITH_PTRACE
	} else if (!strcmp(mode, "debugger")) {
		debugger();
#endif
	} else if (!strcmp(mode, "recursion") && argc > 2) {
		pthread_join(start_thread(in_thread, argv[2], 64 << 20), NULL);
	} else if (!strcmp(mode, "nested")) {
		with_stack_inside();
	} else if (!strcmp(mode, "server") && argc > 2) {
		server(strtol(argv[2], NULL, 10));
	} else {
		return 2;
	}
	return 0;
}
