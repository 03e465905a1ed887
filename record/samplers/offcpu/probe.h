/* Looks at a thread through /proc, which never stops or interrupts it. */
#pragma once

#include "lib/base/error.h"
#include "record/arch/arch.h"
#include "record/os/thread_stat.h"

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

/* Fails, and says why, if this kernel or this user cannot see the thread's waits. */
int probe_check(struct thread_stat *thread_stat, struct error *err);

/* Fills in the entry if the thread is blocked. */
enum thread_state probe_state(struct thread_stat *thread_stat, struct kernel_entry *ret);

/* As in ps; X if it is gone. It takes longer than probe_state(). */
char probe_state_letter(struct thread_stat *thread_stat);

/* Replaces the bytes with up to len from addr on: as many as are mapped. */
void probe_memory(const struct thread_stat *thread_stat, uint64_t addr, size_t len,
		  struct buf *bytes);
