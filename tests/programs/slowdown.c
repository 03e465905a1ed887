/* slowdown PARSE RENDER [STATUS]: spends that many ms of CPU time in each of two functions. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A macro, so that the time is the function's own even with inlined frames. */
#define SPIN(ms)                                                                     \
	for (clock_t end = clock() + (ms) * (CLOCKS_PER_SEC / 1000); clock() < end;) \
		for (volatile int i = 0; i < 100000; i++)

__attribute__((noipa)) static void parse(long ms)
{
	SPIN(ms) continue;
}

__attribute__((noipa)) static void render(long ms)
{
	SPIN(ms) continue;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	parse(strtol(argv[1], NULL, 10));
	render(strtol(argv[2], NULL, 10));
	puts("done");
	return argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
}
