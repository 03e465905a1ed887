/*
 * Reads a thread's files in /proc, often. Opening one takes several times as long as reading it, so
 * they stay open while descriptors last. Only one of a process's threads may use these.
 */
#pragma once

#include "record/os/procfs.h"

enum thread_stat_file {
	THREAD_FILE_SCHEDSTAT,
	THREAD_FILE_STAT,
	THREAD_FILE_STATUS,
	THREAD_FILE_SYSCALL,
	THREAD_FILE_STACK,
	THREAD_FILE_COUNT,
};

struct thread_stat {
	uint32_t pid, tid;
	int fds[THREAD_FILE_COUNT]; /* private */
};

/*
 * The scheduler's account of a thread. Both times are up to date only while it is blocked: on a
 * CPU, its time moves with the kernel's tick.
 */
struct schedule {
	uint64_t running_ns, runnable_ns;
	uint64_t turns; /* times that it was given a CPU */
};

struct thread_stat_status {
	char state;
	uint64_t blocks, preemptions; /* how often it left a CPU, for each reason */
	uint64_t library_kib;         /* of the process's mapped code */
};

/* From now on, files stay open if they get a descriptor below that one. At first none does. */
void thread_stat_keep_files_below(long fd);

/* If not, a schedule has only the running time, in whole ticks. */
bool thread_stat_have_schedstat(void);

void thread_stat_init(struct thread_stat *thread_stat, uint32_t pid, uint32_t tid);
void thread_stat_deinit(struct thread_stat *thread_stat);

/* The text lasts until any thread_stat reads again. It is empty, with errno set, on failure. */
struct str thread_stat_read(struct thread_stat *thread_stat, enum thread_stat_file file);

/* For a thread that is seldom read. All zero if it is gone. */
struct schedule thread_stat_schedule_of(uint32_t pid, uint32_t tid);

/* These are in order of cost. Each is false if the thread is gone. */
bool thread_stat_read_schedule(struct thread_stat *thread_stat, struct schedule *ret);
bool thread_stat_read_stat(struct thread_stat *thread_stat, struct task_stat *ret);
bool thread_stat_read_status(struct thread_stat *thread_stat, struct thread_stat_status *ret);
