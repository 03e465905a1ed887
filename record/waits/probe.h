/* Looks at a thread through /proc, which never stops or interrupts it. */
#pragma once

#include "lib/buf.h"
#include "lib/error.h"
#include "record/unwind/arch.h"

/* The scheduler's account of a thread. Both times are up to date only while it is blocked. */
struct schedule {
	uint64_t running_ns, runnable_ns;
	uint64_t turns; /* times that it was given a CPU */
};

enum thread_state {
	THREAD_AWAKE, /* running, or waiting for a CPU */
	THREAD_BLOCKED,
	THREAD_GONE,
};

/* Where a thread entered the kernel. All is zero if that cannot be seen. */
struct kernel_entry {
	uint64_t pc, sp;
	bool is_system_call, is_32_bit;
	uint64_t args[SYSTEM_CALL_ARGS];
};

enum probe_file {
	PROBE_SCHEDSTAT,
	PROBE_SYSCALL,
	PROBE_STACK,
	PROBE_FILE_COUNT,
};

struct probe {
	uint32_t pid, tid;

	/* Private. */
	int fds[PROBE_FILE_COUNT];
	size_t *spare_fds;
};

/* It keeps files open for as long as *spare_fds, which probes share, is above zero. */
void probe_init(struct probe *probe, uint32_t pid, uint32_t tid, size_t *spare_fds);
void probe_deinit(struct probe *probe);

/* Fails, and says why, if this kernel or this user cannot see the thread's waits. */
int probe_check(struct probe *probe, struct error *err);

/* False if the thread is gone. */
bool probe_schedule(struct probe *probe, struct schedule *ret);

/* Fills in the entry if the thread is blocked. */
enum thread_state probe_state(struct probe *probe, struct kernel_entry *ret);

/* As in ps; X if it is gone. It takes longer than probe_state(). */
char probe_state_letter(const struct probe *probe);

/* Replaces the text with that of /proc/TID/stack, which only root may read. */
void probe_kernel_stack(struct probe *probe, struct buf *text);

/* Replaces the bytes with up to len from addr on: as many as are mapped. */
void probe_memory(const struct probe *probe, uint64_t addr, size_t len, struct buf *bytes);
