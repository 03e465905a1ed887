/*
 * A process to attach to. It makes the file "ready", does its work once the file "go" exists, makes
 * "done", and waits to be killed. The work is page faults, which can be counted exactly.
 *
 *   crowd N    N threads, which each fault in PAGES pages in touch()
 *   births     the same, but threads are born until "go": from the first thread, and in a relay
 *              from the newest. "done" holds their number
 *   orphan     the first thread ends, and another spins in survive()
 *   plugin     the first thread loads ./plugin.so after "go", and another runs it; "ready" holds
 *              that one's id
 *   forks      after "go", a child that does not exec faults in touch()
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define PAGES 2
#define THREADS_BEFORE_BIRTHS 200
#define THREADS_MAX 1500
#define LIFETIME_SECONDS 60

static sem_t may_work, has_worked;
static atomic_int threads;
static atomic_bool births_are_over;
static void (*plugin_enter)(void);

static void tell(const char *name, long number)
{
	FILE *file = fopen("told", "w");

	if (!file || fprintf(file, "%ld\n", number) < 0 || fclose(file) || rename("told", name))
		abort();
}

static int may_go(void)
{
	return access("go", F_OK) == 0;
}

static void wait_to_go(void)
{
	while (!may_go())
		usleep(2000);
}

static void start(void *(*function)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	threads++;
	if (pthread_create(&thread, &attr, function, NULL))
		abort();
}

FRAME static void touch(volatile char *pages, long page_size)
{
	for (int i = 0; i < PAGES; i++)
		pages[i * page_size] = 1;
}

static void touch_new_pages(void)
{
	long page_size = sysconf(_SC_PAGESIZE);

	touch(mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		   0),
	      page_size);
}

static void *work(void *unused)
{
	sem_wait(&may_work);
	touch_new_pages();
	sem_post(&has_worked);
	pause();
	return unused;
}

static void *relay(void *unused)
{
	usleep(500);
	if (threads < THREADS_MAX && !may_go())
		start(relay);
	else
		births_are_over = 1;
	return work(unused);
}

static void give_birth(void)
{
	start(relay);
	while (!births_are_over) {
		start(work);
		usleep(500);
	}
}

static void run_crowd(int count, int has_births)
{
	while (threads < count)
		start(work);
	tell("ready", 0);
	if (has_births)
		give_birth();
	wait_to_go();
	for (int i = 0; i < threads; i++)
		sem_post(&may_work);
	for (int i = 0; i < threads; i++)
		sem_wait(&has_worked);
}

FRAME static void *survive(void *first)
{
	pthread_join(*(pthread_t *)first, NULL);
	tell("ready", 0);
	for (volatile long spins = 0;; spins++)
		continue;
	return NULL;
}

static void *run_plugin(void *unused)
{
	tell("ready", gettid());
	sem_wait(&may_work);
	plugin_enter();
	sem_post(&has_worked);
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	static pthread_t first, second;
	const char *mode = argc > 1 ? argv[1] : "";

	alarm(LIFETIME_SECONDS);
	sem_init(&may_work, 0, 0);
	sem_init(&has_worked, 0, 0);
	if (strcmp(mode, "crowd") == 0 && argc > 2) {
		run_crowd((int)strtol(argv[2], NULL, 10), 0);
	} else if (strcmp(mode, "births") == 0) {
		run_crowd(THREADS_BEFORE_BIRTHS, 1);
	} else if (strcmp(mode, "orphan") == 0) {
		first = pthread_self();
		pthread_create(&second, NULL, survive, &first);
		pthread_exit(NULL);
	} else if (strcmp(mode, "plugin") == 0) {
		start(run_plugin);
		wait_to_go();
		plugin_enter =
			(void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "plugin_enter");
		sem_post(&may_work);
		sem_wait(&has_worked);
	} else if (strcmp(mode, "forks") == 0) {
		tell("ready", 0);
		wait_to_go();
		if (fork() == 0) {
			touch_new_pages();
			_exit(0);
		}
		wait(NULL);
	} else {
		return 2;
	}
	tell("done", threads);
	pause();
	return 0;
}
