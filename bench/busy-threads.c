/*
 * busy-threads THREADS SECONDS: prints what prec would for that many busy threads at 997 Hz. Each
 * sample is a few microseconds early or late, and has one of 4,096 stacks, some far more often than
 * others.
 */
#include <stdio.h>

#include "lib/base/buf.h"
#include "lib/base/clock.h"

#define PERIOD_NS 1003009
#define JITTER_NS 8000

static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 33;
}

static void add_sample(struct buf *text, uint64_t thread, uint64_t time_ns)
{
	uint64_t stack = next_random() % 4096 >> next_random() % 8;

	buf_add(text, STR("worker 100/"));
	buf_add_u64(text, 100 + thread);
	buf_add(text, STR(" [000] "));
	buf_add_u64(text, time_ns / NS_PER_S);
	buf_add_char(text, '.');
	buf_add_padded(text, time_ns % NS_PER_S / NS_PER_US, 6);
	buf_add(text, STR(": 1003009 cpu-clock: \n\t            1190 leaf"));
	buf_add_u64(text, stack % 64);
	buf_add(text, STR(" (/app)\n\t            1290 caller"));
	buf_add_u64(text, stack / 64);
	buf_add(text, STR(" (/app)\n\n"));
}

int main(int argc, char **argv)
{
	uint64_t threads, seconds;
	struct buf text = { 0 };

	if (argc != 3 || !str_to_u64(str_from(argv[1]), &threads) ||
	    !str_to_u64(str_from(argv[2]), &seconds)) {
		fputs("usage: busy-threads THREADS SECONDS\n", stderr);
		return 2;
	}
	setvbuf(stdout, NULL, _IOFBF, 1 << 16);
	puts("# pflame {\"version\":1,\"event\":\"cpu-clock\",\"unit\":\"ns\"}");
	for (uint64_t tick = 0; tick * PERIOD_NS < seconds * NS_PER_S; tick++) {
		text.len = 0;
		for (uint64_t thread = 0; thread < threads; thread++)
			add_sample(&text, thread,
				   NS_PER_S + tick * PERIOD_NS + next_random() % JITTER_NS);
		fwrite(text.data, 1, text.len, stdout);
	}
	buf_deinit(&text);
	return fclose(stdout) != 0;
}
