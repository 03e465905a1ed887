/* Reads a thread's counters from /proc, often: the files stay open while descriptors last. */
#pragma once

#include "lib/buf.h"

enum gauge_file {
	GAUGE_SCHEDSTAT,
	GAUGE_STAT,
	GAUGE_STATUS,
	GAUGE_FILE_COUNT,
};

struct gauge {
	uint32_t pid, tid;
	int fds[GAUGE_FILE_COUNT];
};

/* While a thread is on a CPU, its time moves only with the kernel's tick. */
struct gauge_clock {
	uint64_t cpu_ns;
	uint64_t arrivals; /* how often it was put on a CPU; 0 if the kernel does not count that */
};

struct gauge_stat {
	char state;
	char comm[16];
	uint64_t faults;
	uint64_t user_ns, system_ns; /* in whole ticks */
	uint32_t cpu;
};

struct gauge_status {
	char state;
	uint64_t blocks, preemptions; /* how often it left a CPU, for each reason */
	uint64_t library_kib;         /* of the process's mapped code */
};

void gauge_init(struct gauge *gauge, uint32_t pid, uint32_t tid);
void gauge_deinit(struct gauge *gauge);

/* These are in order of cost. Each is false if the thread is gone. */
bool gauge_read_clock(struct gauge *gauge, struct gauge_clock *ret);
bool gauge_read_stat(struct gauge *gauge, struct gauge_stat *ret);
bool gauge_read_status(struct gauge *gauge, struct gauge_status *ret);
