/* A slowdown to plant in any program, with LD_PRELOAD: each malloc() first wastes some time. */
#include <stdlib.h>

#define WASTED_STEPS 8000

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's own name for its malloc() */
void *__libc_malloc(size_t size);

__attribute__((noinline)) static void planted_slowdown(void)
{
	for (int step = 0; step < WASTED_STEPS; step++)
		__asm__ volatile("");
}

void *malloc(size_t size)
{
	planted_slowdown();
	return __libc_malloc(size);
}
