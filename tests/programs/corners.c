/*
 * Stacks that are hard to unwind. "corners MODE" spends about 0.3 s of CPU time in:
 *
 * plt       main;call_library;labs, and the PLT stub between them
 * callback  main;sort_things;qsort...;compare, through the C library
 * hole      main;with_hole;burn, above 40 KB of stack that is never touched
 * realign   main;realigned;burn, where the frame's address is an expression
 * altstack  on_signal;burn, on another stack than main's
 * leaves    main;twig;leaf, in calls so short that most samples meet a prologue or an epilogue
 * bare      main;bare, in assembly with no unwind tables and a spoilt frame pointer
 * fork      main;in_child;burn, in a child that does not exec
 * syscalls  main;read_zeros;read, mostly in the kernel
 * holes     ten threads in turn, each in with_hole, on a stack that glibc empties and reuses
 * coroutine in_coroutine;burn, under makecontext
 * spawner   main;alone;brief_work and main;between_forks;brief_work, for equal times
 * dlopen LIBRARY...   main;call_plugin;plugin_..., each library in turn at the same address
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static volatile long sink;
static clock_t deadline = CLOCKS_PER_SEC * 3 / 10;

static int has_time(void)
{
	return clock() < deadline;
}

FRAME void burn(void)
{
	while (has_time()) {
		for (int i = 0; i < 200000; i++)
			sink += i;
	}
}

/* Built with -fno-builtin. */
FRAME void call_library(void)
{
	while (has_time()) {
		for (int i = 0; i < 20000; i++)
			sink += labs(i);
	}
}

FRAME int compare(const void *a, const void *b)
{
	for (int i = 0; i < 20; i++)
		sink += i;
	return *(const int *)a - *(const int *)b;
}

FRAME void sort_things(void)
{
	static int things[5000];

	while (has_time()) {
		for (int i = 0; i < 5000; i++)
			things[i] = i * 7919 % 5003;
		qsort(things, 5000, sizeof(*things), compare);
	}
}

FRAME void with_hole(void)
{
	volatile char untouched[40000];

	untouched[0] = 0;
	burn();
	sink += untouched[0];
}

FRAME void realigned(int size)
{
	_Alignas(128) volatile char aligned[128];
	volatile char variable[size];

	aligned[0] = variable[0] = 0;
	burn();
	sink += aligned[0] + variable[0];
}

FRAME void on_signal(int signo)
{
	burn(); /* NOLINT(bugprone-signal-handler): raise() delivers it, so nothing is interrupted
		 */
	NO_TAIL_CALL();
}

FRAME void signal_on_other_stack(void)
{
	static char other[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = other, .ss_size = sizeof(other) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

FRAME long leaf(long n)
{
	return n * n + 1;
}

FRAME long twig(long n)
{
	return leaf(n) + leaf(n + 1) + n;
}

void bare(long rounds);
__asm__(".pushsection .text\n.globl bare\n.type bare, @function\nbare:\n"
	"push %rbx\npush %rbp\nmov $1, %ebp\n1: dec %rdi\njnz 1b\npop %rbp\npop %rbx\nret\n"
	".size bare, . - bare\n.popsection");

FRAME void in_child(void)
{
	burn();
	_exit(0);
}

FRAME void *hole_thread(void *unused)
{
	deadline = clock() + CLOCKS_PER_SEC / 12;
	with_hole();
	return unused;
}

FRAME void in_coroutine(void)
{
	burn();
	NO_TAIL_CALL();
}

FRAME void run_coroutine(void)
{
	static char stack[1 << 16];
	ucontext_t home, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &home;
	makecontext(&coroutine, in_coroutine, 0);
	swapcontext(&home, &coroutine);
}

/* Well under one sampling period, and uneven, so as not to keep step with the sampler. */
FRAME void brief_work(void)
{
	static unsigned seed;

	for (clock_t end = clock() + 100 + rand_r(&seed) % 600; clock() < end;) {
		for (int i = 0; i < 5000; i++)
			sink += i;
	}
}

FRAME void alone(void)
{
	brief_work();
	NO_TAIL_CALL();
}

FRAME void between_forks(void)
{
	brief_work();
	if (fork() == 0)
		_exit(0);
	wait(NULL);
}

FRAME void read_zeros(void)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	while (has_time())
		sink += read(fd, zeros, sizeof(zeros));
}

FRAME void call_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*enter)(void) = library ? (void (*)(void))dlsym(library, "plugin_enter") : NULL;

	if (!enter)
		abort();
	enter();
	dlclose(library);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "plt")) {
		call_library();
	} else if (!strcmp(mode, "callback")) {
		sort_things();
	} else if (!strcmp(mode, "hole")) {
		with_hole();
	} else if (!strcmp(mode, "realign")) {
		realigned(argc * 100);
	} else if (!strcmp(mode, "altstack")) {
		signal_on_other_stack();
	} else if (!strcmp(mode, "leaves")) {
		for (long i = 0; i % 100000 || has_time(); i++)
			sink += twig(i);
	} else if (!strcmp(mode, "bare")) {
		while (has_time())
			bare(1000000);
	} else if (!strcmp(mode, "fork")) {
		if (fork() == 0)
			in_child();
		wait(NULL);
	} else if (!strcmp(mode, "holes")) {
		for (int i = 0; i < 10; i++) {
			pthread_t thread;

			pthread_create(&thread, NULL, hole_thread, NULL);
			pthread_join(thread, NULL);
		}
	} else if (!strcmp(mode, "coroutine")) {
		run_coroutine();
	} else if (!strcmp(mode, "spawner")) {
		for (int i = 0; i < 1200; i++)
			(i < 600 ? alone : between_forks)();
	} else if (!strcmp(mode, "syscalls")) {
		read_zeros();
	} else if (!strcmp(mode, "dlopen")) {
		for (int i = 2; i < argc; i++)
			call_plugin(argv[i]);
	} else {
		return 2;
	}
	return 0;
}
