/*
 * Reads a thread's files in /proc, often. Opening one takes several times as long as reading it, so
 * they stay open while descriptors last. Only one of a process's threads may use gauges.
 */
#pragma once

#include "record/os/procfs.h"

enum gauge_file {
	GAUGE_SCHEDSTAT,
	GAUGE_STAT,
	GAUGE_STATUS,
	GAUGE_SYSCALL,
	GAUGE_STACK,
	GAUGE_FILE_COUNT,
};

struct gauge {
	uint32_t pid, tid;
	int fds[GAUGE_FILE_COUNT]; /* private */
};

/*
 * The scheduler's account of a thread. Both times are up to date only while it is blocked: on a
 * CPU, its time moves with the kernel's tick.
 */
struct schedule {
	uint64_t running_ns, runnable_ns;
	uint64_t turns; /* times that it was given a CPU */
};

struct gauge_status {
	char state;
	uint64_t blocks, preemptions; /* how often it left a CPU, for each reason */
	uint64_t library_kib;         /* of the process's mapped code */
};

/* From now on, files stay open if they get a descriptor below that one. At first none does. */
void gauges_keep_files_below(long fd);

/* If not, a schedule has only the running time, in whole ticks. */
bool gauges_have_schedstat(void);

void gauge_init(struct gauge *gauge, uint32_t pid, uint32_t tid);
void gauge_deinit(struct gauge *gauge);

/* The text lasts until any gauge reads again. It is empty, with errno set, on failure. */
struct str gauge_read(struct gauge *gauge, enum gauge_file file);

/* Reads a thread once. Returns its CPU time, which a zombie still has, or 0 if it is gone. */
uint64_t gauge_cpu_time(uint32_t pid, uint32_t tid);

/* These are in order of cost. Each is false if the thread is gone. */
bool gauge_read_schedule(struct gauge *gauge, struct schedule *ret);
bool gauge_read_stat(struct gauge *gauge, struct task_stat *ret);
bool gauge_read_status(struct gauge *gauge, struct gauge_status *ret);
