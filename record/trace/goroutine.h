/* Finds the stacks of a stopped or blocked thread in a Go program, from the runtime's own records.
 */
#pragma once

#include "record/unwind/arch.h"

/* Each is all zero if there is none. */
struct go_stack {
	uint64_t start, end;
	uint64_t saved_sp; /* where the thread left it; 0 if that is not known */
};

struct go_stacks {
	struct go_stack goroutine, scheduler, signal;
	bool is_c_thread; /* the C library made it, or has set it up */
};

/* Whether the thread's program is written in Go. */
bool goroutine_is_in_program(uint32_t tid);
bool goroutine_is_in_file(struct str elf_file);

/* False if the runtime does not know the thread, or the CPU is not x86-64. */
bool goroutine_find_stacks(uint32_t tid, const struct stopped_thread *thread,
			   struct go_stacks *ret);

/* What goroutine_find_c_caller() has learnt of a thread. Zero it at first, and after an exec. */
struct goroutine_cache {
	bool knows_program, is_go;
};

/*
 * For a blocked thread, whose registers are hidden: the goroutine that called the C code on it,
 * given a copy of the stack from sp. Threads of other programs have none.
 */
struct go_stack goroutine_find_c_caller(struct goroutine_cache *cache, uint32_t tid, uint64_t sp,
					struct str stack);
