/*
 * Frames of every shape, in a call graph that stacks.sh knows.
 *   workload ROUNDS [thread] [signal] [clock] [sleep] [generated]
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline, used))
#else
#define FRAME __attribute__((noipa))
#endif

static volatile int sink;
static sigset_t timer_signal;
static int rounds, has_signals, has_clock, has_sleep;
static volatile int handler_steps;

FRAME static int leaf(int n)
{
	for (int i = 0; i < n; i++)
		sink += i;
	return sink;
}

FRAME static int recurse(int depth)
{
	int result = depth ? recurse(depth - 1) : leaf(3);

	sink = result;
	return result;
}

/* Its frame is made only on one of its paths. */
FRAME static int early_exit(int n)
{
	if (n & 1)
		return n;
	return leaf(2) + leaf(n & 3);
}

FRAME static int growing(int n)
{
	int sum = 0;

	for (int i = 0; i < n; i++) {
		volatile char *room = alloca(24 + i);

		room[0] = (char)i;
		sum += leaf(8) + room[0];
	}
	return sum;
}

FRAME static int large(int n)
{
	volatile char room[4400];

	room[n] = 1;
	return leaf(2) + room[n];
}

FRAME static int variadic(int count, ...)
{
	va_list list;
	int sum = 0;

	va_start(list, count);
	while (count--)
		sum += leaf(va_arg(list, int));
	va_end(list);
	return sum;
}

FRAME static int floating(double x)
{
	double y = x * leaf(1);

	return (int)(y * leaf(2) + x);
}

FRAME static int tail_call(int n)
{
	sink = n;
	return early_exit(n + 2);
}

FRAME static int choose(int n)
{
	switch (n % 7) {
	case 0:
		return recurse(3) + 1;
	case 1:
		return early_exit(n) + 2;
	case 2:
		return growing(n % 4) + 3;
	case 3:
		return large(n % 100) + 4;
	case 4:
		return variadic(3, 1, 2, 1) + 5;
	case 5:
		return floating(n) + 6;
	default:
		return tail_call(n) + 7;
	}
}

FRAME static int compare(const void *a, const void *b)
{
	leaf(4);
	return *(const int *)a - *(const int *)b;
}

FRAME static int sort(void)
{
	int numbers[] = { 3, 1, 4, 2 };

	qsort(numbers, 4, sizeof(*numbers), compare);
	return numbers[0];
}

FRAME static void on_signal(int signo)
{
	sink = leaf(handler_steps) + 1;
}

FRAME static void on_signal_with_info(int signo, siginfo_t *info, void *context)
{
	sink = leaf(handler_steps) + 2;
}

FRAME static void interrupted(int signo)
{
	sink = raise(signo);
}

FRAME static void tell_time(void)
{
	struct timespec now;

	sink = clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME static void doze(void)
{
	sink = nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
}

static int (*generated)(int n, int (*callee)(int));

/* A function that calls another, as a JIT compiler for aarch64 would write it. */
static void generate(void)
{
	/* stp x29, x30, [sp, #-32]!; mov x29, sp; blr x1; ldp x29, x30, [sp], #32; ret */
	static const unsigned code[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0020, 0xa8c27bfd,
					 0xd65f03c0 };
	char *memory = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];

	memcpy(memory, code, sizeof(code));
	__builtin___clear_cache(memory, memory + sizeof(code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");
	fprintf(map, "%lx %zx generated\n", (unsigned long)memory, sizeof(code));
	fclose(map);
	generated = (__typeof__(generated))memory;
}

FRAME static void work(int round)
{
	for (int i = 0; i < 14; i++)
		sink = choose(round + i);
	sink = sort();
	if (has_signals && round % 32 == 0) {
		/* The ptrace sampler hardly ever finds a thread in a short handler. */
		handler_steps = round % 32768 < 64 ? 5000000 : 10000;
		interrupted(round % 64 ? SIGUSR1 : SIGUSR2);
	}
	for (int i = 0; generated && i < 20; i++)
		sink = generated(2, leaf);
	if (has_clock)
		tell_time();
	if (has_sleep && round < 3)
		doze();
	sink = round;
}

FRAME static void *in_thread(void *unused)
{
	/* A timer's signals go to the first thread that takes them. */
	pthread_sigmask(SIG_UNBLOCK, &timer_signal, NULL);
	for (int round = 0; round < rounds; round++)
		work(round);
	return NULL;
}

/* As in a daemon, no path leads to a return. */
FRAME __attribute__((noreturn)) static void forever(void)
{
	for (int round = 0;; round++) {
		if (round == rounds)
			exit(0);
		work(round);
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	rounds = (int)strtol(argv[1], NULL, 10);
	signal(SIGUSR1, on_signal);
	sigaction(
		SIGUSR2,
		&(struct sigaction){ .sa_sigaction = on_signal_with_info, .sa_flags = SA_SIGINFO },
		NULL);
	for (int i = 2; i < argc; i++) {
		has_signals |= !strcmp(argv[i], "signal");
		has_clock |= !strcmp(argv[i], "clock");
		has_sleep |= !strcmp(argv[i], "sleep");
		if (!strcmp(argv[i], "generated"))
			generate();
		if (strcmp(argv[i], "thread") != 0)
			continue;
		sigaddset(&timer_signal, SIGALRM);
		pthread_sigmask(SIG_BLOCK, &timer_signal, NULL);
		if (!pthread_create(&thread, NULL, in_thread, NULL))
			pthread_join(thread, NULL);
		pthread_sigmask(SIG_UNBLOCK, &timer_signal, NULL);
	}
	forever();
}
