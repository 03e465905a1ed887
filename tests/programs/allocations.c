/* allocations CASE [ARGUMENT...]: each case leaves a heap that is known to the byte. */
/* The cases misuse memory and signals on purpose. */
/* NOLINTBEGIN(bugprone-infinite-loop,bugprone-signal-handler,clang-analyzer-*) */
#define _GNU_SOURCE
#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define CHECK(condition) ((condition) ? (void)0 : (void)(fputs(#condition "\n", stderr), exit(9)))

static void *volatile kept;
static volatile size_t too_much = SIZE_MAX / 2;
static char **arguments;

#define LEAK(name, expression)     \
	FRAME void name(void)      \
	{                          \
		kept = expression; \
	}

LEAK(first, malloc(3000000))
LEAK(second, malloc(2000000))
LEAK(by_calloc, calloc(10, 101))
LEAK(by_realloc, realloc(malloc(7), 1020))
LEAK(by_reallocarray, reallocarray(NULL, 10, 103))
LEAK(by_aligned_alloc, aligned_alloc(16, 1040))
LEAK(by_memalign, memalign(4096, 1050))
LEAK(by_valloc, valloc(1060))
LEAK(by_strdup, strdup("twelve bytes"))
LEAK(by_posix_memalign, posix_memalign((void **)&kept, 64, 1070) ? NULL : kept)

FRAME void by_failed_realloc(void)
{
	kept = malloc(1080);
	CHECK(!malloc(too_much) && errno == ENOMEM);
	CHECK(!realloc(kept, too_much));
	CHECK(!calloc(too_much, 4) && !reallocarray(kept, too_much, 4));
}

static void family(void)
{
	by_calloc(), by_realloc(), by_reallocarray(), by_aligned_alloc(), by_memalign();
	by_valloc(), by_strdup(), by_posix_memalign(), by_failed_realloc();
	free(NULL);
	free(realloc(malloc(5), 0));
}

#define BLOCKS 20000
static void *blocks[4][BLOCKS];

FRAME void *produce(void *row)
{
	free(malloc(1));
	pthread_setname_np(pthread_self(), "producer");
	for (int i = 0; i < BLOCKS; i++)
		((void **)row)[i] = malloc(500);
	return NULL;
}

FRAME void *consume(void *row)
{
	for (int i = BLOCKS / 4; i < BLOCKS; i++)
		free(((void **)row)[i]);
	return NULL;
}

static void run_threads(void *(*work)(void *), int count)
{
	pthread_t ids[4];

	for (int i = 0; i < count; i++)
		pthread_create(&ids[i], NULL, work, blocks[i]);
	for (int i = 0; i < count; i++)
		pthread_join(ids[i], NULL);
}

static void threads(void)
{
	run_threads(produce, 4);
	run_threads(consume, 4);
}

static volatile int has_stopped;

FRAME void *replace_blocks(void *row)
{
	for (long i = 0, count = atol(arguments[1]); i < count && !has_stopped; i++) {
		free(((void **)row)[i % 1024]);
		((void **)row)[i % 1024] = malloc(16 + i % 7 * 24);
	}
	return NULL;
}

/* churn THREADS COUNT */
static void churn(void)
{
	run_threads(replace_blocks, atoi(arguments[0]));
}

/* Forks while other threads allocate. Each child frees a block of its parent's, and leaks its own.
 */
static void forks(void)
{
	pthread_t id;

	first();
	arguments[1] = "1000000000";
	pthread_create(&id, NULL, replace_blocks, blocks[0]);
	for (int i = 0, status; i < 5; i++) {
		if (!fork()) {
			free(kept);
			second();
			_exit(0);
		}
		CHECK(wait(&status) > 0 && status == 0);
	}
	has_stopped = 1;
	pthread_join(id, NULL);
}

/* A child that is stopped while it allocates must not hold up its parent. */
static void stopped_child(void)
{
	pid_t child = fork();

	while (!child)
		free(malloc(100));
	for (int i = 0; i < 50; i++) {
		kill(child, SIGSTOP);
		waitpid(child, NULL, WUNTRACED);
		free(malloc(100));
		kill(child, SIGCONT);
		usleep(500);
	}
	kill(child, SIGKILL);
	wait(NULL);
	first();
}

static void exec(void)
{
	first();
	CHECK(execlp("no such program", "x", NULL) < 0 && errno == ENOENT);
	execle(arguments[0], arguments[0], "leak", NULL, environ);
	abort();
}

static void end(void)
{
	first();
	memset(kept, 1, 3000000);
	second();
	free(kept);
	if (!strcmp(arguments[0], "_exit"))
		_exit(0);
	raise(atoi(arguments[0]));
}

/* Each library is loaded where the one before was, and the process dies right after the last. */
static void plugins(void)
{
	for (; *arguments; arguments++) {
		void *library = dlopen(*arguments, RTLD_NOW);

		CHECK(library);
		for (int i = 0; i < 3000; i++)
			((void (*)(void))dlsym(library, "run"))();
		if (arguments[1])
			dlclose(library);
	}
	raise(SIGKILL);
}

FRAME void descend(int depth)
{
	volatile char *room = depth % 2 ? alloca(depth) : NULL;

	if (depth)
		descend(depth - 1);
	else
		kept = malloc(1000);
	kept = (void *)room;
}

static int compare(const void *a, const void *b)
{
	kept = malloc(10);
	return *(const char *)a - *(const char *)b;
}

static void on_signal(int signo)
{
	kept = malloc(20);
}

FRAME void coroutine(void)
{
	kept = malloc(30);
}

/* Each is repeated, so that the library comes to walk the stacks that it can. */
static void stacks(void)
{
	static char stack[65536];
	ucontext_t back, context;

	signal(SIGUSR1, on_signal);
	for (int i = 0; i < 300; i++) {
		char pair[] = "ba";

		descend(1000);
		qsort(pair, 2, 1, compare);
		raise(SIGUSR1);
		getcontext(&context);
		context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		context.uc_link = &back;
		makecontext(&context, coroutine, 0);
		swapcontext(&back, &context);
	}
}

FRAME void small_blocks(int count)
{
	while (count--)
		kept = malloc(50);
}

FRAME void larger_blocks(int count)
{
	while (count--)
		kept = malloc(500);
}

static void small(void)
{
	for (int i = 0; i < 1000; i++)
		small_blocks(30), larger_blocks(1);
}

/* The same, after a churn of up to a gigabyte a second. */
static void small_after_churn(void)
{
	for (int i = 0; i < 300000; i++) {
		free(malloc(1000));
		if (i % 1000 == 0)
			usleep(1000);
	}
	small();
}

/* Goes on until the file "stop" exists. */
static void serve(void)
{
	first();
	fclose(fopen("ready", "w"));
	while (access("stop", F_OK) < 0) {
		for (int i = 0; i < 1000; i++)
			free(malloc(100));
		usleep(1000);
	}
	second();
	for (int i = 0; i < 100000; i++)
		free(malloc(100));
	CHECK(system("echo child") == 0);
	puts("done");
}

static void mapped(void)
{
	memset(mmap(NULL, 64 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 64 << 20);
	_exit(0);
}

/* The ring that the library writes to. It starts with the position of its end. */
static unsigned *find_ring(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	void *start, *end;
	unsigned long offset;

	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, "memfd:pflame") &&
		    sscanf(line, "%p-%p %*s %lx", &start, &end, &offset) == 3 && offset)
			return start;
	}
	abort();
}

/* As a stray pointer might. */
static void scribble(void)
{
	memset(find_ring(), 0x55, 64);
	usleep(200000);
	puts("done");
}

/* Moves the end over a whole number of records' worth of zeros, and exits unseen. */
static void skip_records(void)
{
	*find_ring() += 2400;
	syscall(SYS_exit_group, 0);
}

/* What a program can see of itself. */
static void manners(void)
{
	const char *folders[] = { "/proc/self/fd", "/proc/self/task" };

	CHECK(errno == 0 && !dlerror());
	for (int i = 0; i < 100000; i++) {
		errno = EDOM;
		free(malloc(i % 100));
		CHECK(errno == EDOM);
	}
	for (int i = 0; i < 2; i++) {
		DIR *dir = opendir(folders[i]);
		int count = 0;

		while (readdir(dir))
			count++;
		printf("%s %d\n", folders[i], count);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "family", family },     { "threads", threads },
		{ "churn", churn },       { "forks", forks },
		{ "exec", exec },         { "leak", second },
		{ "end", end },           { "plugins", plugins },
		{ "stacks", stacks },     { "small", small },
		{ "scribble", scribble }, { "later", small_after_churn },
		{ "serve", serve },       { "mapped", mapped },
		{ "manners", manners },   { "stopped", stopped_child },
		{ "skip", skip_records },
	};

	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
/* NOLINTEND(bugprone-infinite-loop,bugprone-signal-handler,clang-analyzer-*) */
