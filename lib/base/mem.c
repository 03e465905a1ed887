#include "lib/base/mem.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/diag.h"

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
/* From here, a huge page that is hardly used wastes little, and repays its slow first touch. */
#define LARGE_ARRAY_SIZE (4 * HUGE_PAGE_SIZE)
#define MALLOC_OVERHEAD 64

void out_of_memory(void)
{
	diag_die("out of memory; free some, or raise the limit that ulimit -v shows");
}

void die_if_enomem(void)
{
	if (errno == ENOMEM)
		out_of_memory();
}

void *must_allocate(void *ptr)
{
	if (!ptr)
		out_of_memory();
	return ptr;
}

void *xmalloc(size_t size)
{
	return must_allocate(malloc(size ? size : 1));
}

/*
 * The size to ask for, so that a large array's mapping is whole huge pages. The kernel then keeps
 * it aligned when it moves.
 */
static size_t array_size(size_t count, size_t size)
{
	if (__builtin_mul_overflow(count ? count : 1, size, &size) || size > PTRDIFF_MAX)
		out_of_memory();
	if (size < LARGE_ARRAY_SIZE)
		return size;
	return ((size + MALLOC_OVERHEAD - 1) | (HUGE_PAGE_SIZE - 1)) + 1 - MALLOC_OVERHEAD;
}

/* Huge pages spare a large array most of its faults and page walks. */
static void *advise(void *array, size_t size)
{
	if (size >= LARGE_ARRAY_SIZE) {
		size_t lead = (uintptr_t)array % (size_t)sysconf(_SC_PAGESIZE);

		madvise((char *)array - lead, lead + size, MADV_HUGEPAGE);
	}
	return array;
}

void *xcalloc(size_t count, size_t size)
{
	size = array_size(count, size);
	return advise(must_allocate(calloc(1, size)), size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	size = array_size(count, size);
	return advise(must_allocate(realloc(old, size)), size);
}

void *xmalloc_huge(size_t size)
{
	if (size < LARGE_ARRAY_SIZE || size > SIZE_MAX / 2)
		return xmalloc(size);
	size = (size + HUGE_PAGE_SIZE - 1) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;

	void *memory = must_allocate(aligned_alloc(HUGE_PAGE_SIZE, size));
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

/* A page from calloc() that is read before it is written faults twice. */
void *xcalloc_table(size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size))
		out_of_memory();

	void *table = xmalloc_huge(size);
	explicit_bzero(table, size);
	return table;
}

char *xstrdup(const char *text)
{
	return must_allocate(strdup(text));
}

char *xrealpath(const char *path)
{
	char *real = realpath(path, NULL);

	if (!real)
		die_if_enomem();
	return real;
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	if (len < 0)
		out_of_memory();
	return text;
}
