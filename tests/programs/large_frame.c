/*
 * Two callers with equal frames take turns at a frame that no copy of the stack can span. The leaf
 * tells which of them is right.
 *
 *   large_frame return|longjmp|thread MILLISECONDS TURNS
 *
 * With no arguments, it succeeds if this machine has hardware watchpoints to give.
 */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

static volatile unsigned long sink;
static double turn_ms;
static int turns, leaves_by_longjmp;
static jmp_buf back;

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

FRAME void burn(void)
{
	for (double end = cpu_ms() + turn_ms; cpu_ms() < end;) {
		for (int i = 0; i < 20000; i++)
			sink += i;
	}
}

FRAME void leaf_a(void)
{
	burn();
	sink++;
}

FRAME void leaf_b(void)
{
	burn();
	sink--;
}

FRAME void large(void (*leaf)(void))
{
	volatile char ballast[100000];

	for (size_t i = 0; i < sizeof(ballast); i += 1024)
		ballast[i] = 0;
	leaf();
	if (leaves_by_longjmp)
		longjmp(back, 1);
	sink += ballast[0];
}

/* With it, the large frame's return address is the same for both callers. */
FRAME void shared(void (*leaf)(void))
{
	large(leaf);
	sink++;
}

FRAME void caller_a(void)
{
	shared(leaf_a);
	sink++;
}

FRAME void caller_b(void)
{
	shared(leaf_b);
	sink--;
}

FRAME void *take_turns(void *unused)
{
	while (turns--) {
		if (!setjmp(back))
			(turns % 2 ? caller_a : caller_b)();
	}
	return unused;
}

static int has_watchpoints(void)
{
	struct perf_event_attr attr = { PERF_TYPE_BREAKPOINT,       sizeof(attr),
					.bp_type = HW_BREAKPOINT_W, .bp_addr = (unsigned long)&sink,
					.bp_len = sizeof(sink),     .exclude_kernel = 1 };

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 4)
		return !has_watchpoints();
	leaves_by_longjmp = strcmp(argv[1], "longjmp") == 0;
	turn_ms = atof(argv[2]);
	turns = atoi(argv[3]);
	if (strcmp(argv[1], "thread") != 0)
		return take_turns(NULL) != NULL;
	return pthread_create(&thread, NULL, take_turns, NULL) || pthread_join(thread, NULL);
}
