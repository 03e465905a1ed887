/*
 * A process with thousands of mappings. With -DWORK=NAME, a library for it, which with -DSLEEP
 * only waits.
 *
 * plugins   main;call_one;plugin_one and main;call_two;plugin_two take turns at the same address
 * pages     maps pages of code one by one, then prints its own CPU time and its tracer's
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#ifdef SLEEP

void WORK(void)
{
	usleep(15000);
	NO_TAIL_CALL();
}

#elif defined WORK

void WORK(void)
{
	static char bytes[1 << 18];

	for (clock_t end = clock() + CLOCKS_PER_SEC / 200; clock() < end;) {
		memset(bytes, (int)end, sizeof(bytes));
		__asm__ volatile("" : : "r"(bytes) : "memory");
	}
}

#else

#define CALLER(name)                                                 \
	FRAME void call_##name(void)                                 \
	{                                                            \
		void *library = dlopen("./" #name ".so", RTLD_NOW);  \
                                                                     \
		((void (*)(void))dlsym(library, "plugin_" #name))(); \
		dlclose(library);                                    \
		NO_TAIL_CALL();                                      \
	}
CALLER(one)
CALLER(two)

/* Neighbours differ, or they would merge. */
static void map_pages(int count, int protection, int work)
{
	for (int i = 0; i < count; i++) {
		if (mmap(NULL, 1, i % 2 ? protection : PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
			abort();
		for (volatile int j = 0; j < work; j++)
			;
	}
}

static long long cpu_ns(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time) < 0)
		abort();
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static clockid_t clock_of_tracer(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256] = "";
	clockid_t clock;

	while (strncmp(line, "TracerPid:", 10) != 0) {
		if (!status || !fgets(line, sizeof(line), status))
			abort();
	}
	fclose(status);
	if (clock_getcpuclockid((pid_t)strtol(line + 10, NULL, 10), &clock))
		abort();
	return clock;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "pages")) {
		map_pages(20000, PROT_READ | PROT_EXEC, 20000);
		printf("%lld %lld\n", cpu_ns(CLOCK_PROCESS_CPUTIME_ID), cpu_ns(clock_of_tracer()));
		return 0;
	}
	map_pages(2000, PROT_READ, 0);
	for (int i = 0; i < 40; i++) {
		call_one();
		call_two();
	}
	return 0;
}

#endif
