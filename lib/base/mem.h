/* Allocation that cannot fail: running out of memory ends the tool with a message. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

ALLOCATES void *xmalloc(size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *old, size_t count, size_t size);
/* For memory that is read at random: on huge pages if it is large, which spare page walks. */
ALLOCATES void *xmalloc_huge(size_t size);
/* The same, zeroed, for a table that will be used all over. */
ALLOCATES void *xcalloc_table(size_t count, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* NULL, with errno set, if the path leads nowhere. */
char *xrealpath(const char *path);

/* Returns ptr, unless it is NULL. For what libraries allocate. */
ALLOCATES void *must_allocate(void *ptr);

/* Has the processor fetch memory that will soon be read. The address need not be valid. */
static inline void fetch_memory(const void *address)
{
	__builtin_prefetch(address);
	/* GCC drops the calls to a function that does nothing else. */
	__asm__ volatile("");
}

__attribute__((noreturn)) void out_of_memory(void);

/*
 * For library calls whose result does not tell a failed allocation from "no match" or "not there",
 * as with regexec(), libelf and libdw. Set errno to 0 before them, and call this after them.
 */
void die_if_enomem(void);

/* The size of a buffer that work goes through in steps. A fuzzer's short inputs must cross it too.
 */
#ifdef WITH_LIBFUZZER
#define STEP_SIZE(size) ((size_t)(size) / 32)
#else
#define STEP_SIZE(size) ((size_t)(size))
#endif
