/*
 * What the functions that stand in for the program's have in common. Their usual path is a test and
 * a jump. Nothing in this library allocates, keeps a descriptor, starts a thread or changes errno.
 */
#pragma once

#include <dlfcn.h>

#include "record/samplers/heap/preload/blocks.h"
#include "record/samplers/heap/shared.h"

#define EXPORTED __attribute__((visibility("default")))
#define LIKELY(condition) __builtin_expect(!!(condition), true)

/* The definition that the program would have called, kept in a pointer of its type. */
#define FIND_NEXT(pointer, name) ((pointer) = (__typeof__(pointer))dlsym(RTLD_NEXT, name))

#define CALLERS_FP (HEAP_KNOWS_FP ? *(uintptr_t *)__builtin_frame_address(0) : 0)

/* The frame that called this function. Stacks start there, so they have no frame of ours. */
#define CALLER                                                         \
	(&(struct heap_frame){ (uintptr_t)__builtin_return_address(0), \
			       (uintptr_t)__builtin_dwarf_cfa(), CALLERS_FP })

/* Until this thread's next sample. It starts at 0, which also has the library set itself up. */
extern __thread size_t bytes_left;

/* Counts an allocation, as one byte more so that empty ones count. If false, call record_block().
 */
static inline bool is_unsampled(size_t size)
{
	if (!LIKELY(size < bytes_left))
		return false;
	bytes_left -= size + 1;
	return true;
}

/* Returns the block, which is NULL if the allocation failed. */
void *record_block(void *block, size_t size, const struct heap_frame *caller);

/* Call it before the block can be used again. The kind is HEAP_FREE or HEAP_RESIZE. */
bool record_release(void *block, enum heap_record_kind kind);

/* After a HEAP_RESIZE for which that returned true. */
void record_failed_resize(void *block);

static inline void note_free(void *block)
{
	if (!LIKELY(!blocks_may_have(block)))
		record_release(block, HEAP_FREE);
}

/* Before an exit or an exec. */
void record_leave(void);

void record_thread_renamed(void);

/* Finds the allocator. False while that is under way, since dlsym() may allocate. */
bool allocator_find(void);

/* Ahead of their first use, which may come while another thread has the loader's lock. */
void operators_find(void);

/* Once it is found: whether code is in the library of an allocator other than libc's. */
bool allocator_has(uintptr_t addr);
