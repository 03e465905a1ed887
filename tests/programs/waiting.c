/* Ways to wait, each in a function of its name: ./waiting MODE SECONDS [THREADS] */
#define _GNU_SOURCE
#include <alloca.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME static __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define USER_FAULTS_ONLY 1
#define STATUS_UNSUPPORTED 77

static double seconds;
static volatile int sink;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* With no call into libc, no callee can save the frame pointer. */
static inline __attribute__((always_inline)) void nap(double length)
{
	struct timespec time = { (time_t)length, (long)((length - (double)(time_t)length) * 1e9) };
	long result = SYS_nanosleep;

	__asm__ volatile("syscall" : "+a"(result) : "D"(&time), "S"(0L) : "rcx", "r11", "memory");
}

FRAME void plain(double length)
{
	nap(length);
	NO_TAIL_CALL();
}

FRAME void takes_many(int a, int b, int c, int d, int e, int f, int g, int h, double length)
{
	sink = a + b + c + d + e + f + g + h;
	nap(length);
}

FRAME void pushes_arguments(double length)
{
	takes_many(1, 2, 3, 4, 5, 6, sink, sink, length);
	NO_TAIL_CALL();
}

FRAME void has_large_frame(double length)
{
	volatile char ballast[40000];

	ballast[0] = 0;
	nap(length);
	sink = (unsigned char)ballast[0];
}

FRAME void switches(int way, double length)
{
	volatile int local[20] = { way };

	switch (way) {
	case 0:
		sink = 7;
		break;
	case 1:
		sink += local[1];
		break;
	case 2:
		sink *= 3;
		break;
	case 3:
		plain(length);
		sink--;
		break;
	case 4:
		sink ^= 5;
		break;
	default:
		sink = local[2];
	}
	NO_TAIL_CALL();
}

FRAME void allocates(size_t size, double length)
{
	char *volatile space = alloca(size);

	space[0] = 0;
	nap(length);
}

/* These leave frames behind, at every depth that a later alloca() covers. */
FRAME void decoy(int levels)
{
	if (levels)
		decoy(levels - 1);
	allocates(1, 0);
	NO_TAIL_CALL();
}

FRAME void frames(void)
{
	plain(seconds / 5);
	pushes_arguments(seconds / 5);
	has_large_frame(seconds / 5);
	switches(3, seconds / 5);
	decoy(20);
	allocates(512, seconds / 5);
	NO_TAIL_CALL();
}

FRAME void descend(int levels)
{
	volatile char ballast[1000];

	ballast[0] = 0;
	if (levels)
		descend(levels - 1);
	else
		nap(seconds);
	sink = (unsigned char)ballast[0];
}

FRAME void deep(void)
{
	descend(200);
	NO_TAIL_CALL();
}

FRAME double timed_nap(double length)
{
	double start = now();

	nap(length);
	return now() - start;
}

FRAME double longer(void)
{
	return timed_nap(600e-6) + sink;
}

FRAME double shorter(void)
{
	return timed_nap(150e-6) + sink;
}

/* Prints the longer waits' percentage. */
FRAME void brief(void)
{
	double in_longer = 0, in_shorter = 0;

	for (double end = now() + seconds; now() < end;) {
		in_longer += longer();
		in_shorter += shorter();
	}
	printf("%.0f\n", 100 * in_longer / (in_longer + in_shorter));
}

FRAME void *idles(void *unused)
{
	for (;;)
		pause();
}

FRAME void *computes(void *unused)
{
	for (;;)
		sink++;
}

FRAME void *execs(void *unused)
{
	nap(0.2);
	execlp("true", "true", (char *)NULL);
	return NULL;
}

FRAME void polls(void)
{
	struct epoll_event event;
	int fd = epoll_create1(0);

	puts("ready");
	fflush(stdout);
	if (epoll_wait(fd, &event, 1, (int)(seconds * 1000)) < 0) {
		perror("epoll_wait");
		exit(1);
	}
}

FRAME void *touches(void *page)
{
	sink = *(volatile unsigned char *)page;
	return NULL;
}

/* Nobody supplies the page. */
FRAME void faults(void)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	void *page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { .range = { (unsigned long)page, size },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	int fd = (int)syscall(SYS_userfaultfd, USER_FAULTS_ONLY);
	pthread_t thread;

	if (fd < 0 || ioctl(fd, UFFDIO_API, &api) < 0 || ioctl(fd, UFFDIO_REGISTER, &range) < 0)
		exit(STATUS_UNSUPPORTED);
	pthread_create(&thread, NULL, touches, page);
	nap(seconds);
}

/* The parent's wait is uninterruptible, as one for a disk is. */
FRAME void vforks(void)
{
	/* NOLINTBEGIN(clang-analyzer-*fork) */
	if (vfork() == 0) {
		nap(seconds);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*fork) */
	wait(NULL);
}

FRAME void stops(void)
{
	pid_t parent = getpid(), child = fork();

	if (child == 0) {
		for (;;) {
			nap(seconds);
			kill(parent, SIGCONT);
		}
	}
	raise(SIGSTOP);
	kill(child, SIGKILL);
	wait(NULL);
}

static void start_threads(void *(*function)(void *), long count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	while (function && count--) {
		if (pthread_create(&thread, &small, function, NULL))
			exit(STATUS_UNSUPPORTED);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
		void *(*thread)(void *);
	} modes[] = {
		{ "frames", frames, NULL }, { "deep", deep, NULL },      { "brief", brief, NULL },
		{ "idle", polls, idles },   { "busy", polls, computes }, { "faults", faults, NULL },
		{ "vforks", vforks, NULL }, { "stops", stops, NULL },    { "execs", polls, execs },
	};

	for (size_t i = 0; argc > 2 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) == 0) {
			seconds = strtod(argv[2], NULL);
			start_threads(modes[i].thread, argc > 3 ? strtol(argv[3], NULL, 10) : 0);
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
