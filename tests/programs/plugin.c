/* A library that spends 0.15 s in a file-local function. -DWORK=NAME names that. */
#include <time.h>

#ifndef WORK
#define WORK plugin_work
#endif

static volatile long sink;

__attribute__((noipa)) static void WORK(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC * 15 / 100; clock() < end;) {
		for (int i = 0; i < 200000; i++)
			sink += i;
	}
}

void plugin_enter(void)
{
	WORK();
	sink++;
}
