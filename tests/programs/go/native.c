/* clang-format off */
//go:build cgo
/* clang-format on */

#include <pthread.h>
#include <unistd.h>

void goCallback(void);

#define KEEP_FRAME() __asm__ volatile("")

__attribute__((noinline)) void c_leaf(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

void c_burn(void)
{
	c_leaf();
	KEEP_FRAME();
}

/* Uses the frame pointer for something else, as optimized code may. */
__attribute__((noinline, optimize("omit-frame-pointer"))) void c_spoils(void)
{
	__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
	c_leaf();
	KEEP_FRAME();
}

__attribute__((noinline)) void c_calls_go(void)
{
	c_leaf();
	goCallback();
	KEEP_FRAME();
}

void c_waits(void)
{
	usleep(20000);
	KEEP_FRAME();
}

static void *c_thread(void *unused)
{
	for (int i = 0; i < 100; i++)
		c_calls_go();
	return unused;
}

void c_starts_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, c_thread, NULL);
	pthread_join(thread, NULL);
}
