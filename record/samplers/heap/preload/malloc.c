/* The malloc family. */
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

#include "record/samplers/heap/preload/hooks.h"

static void first_free(void *block);

static struct {
	void *(*malloc)(size_t);
	void (*free)(void *);
	void *(*calloc)(size_t, size_t);
	void *(*realloc)(void *, size_t);
	int (*posix_memalign)(void **, size_t, size_t);
	void *(*aligned_alloc)(size_t, size_t);
	void *(*memalign)(size_t, size_t);
	void *(*valloc)(size_t);
	void *(*pvalloc)(size_t);
} next = { .free = first_free };

static uintptr_t code_start, code_end;

/* A library's code lies between its start and its dynamic section. */
static void find_code(void *function)
{
	uintptr_t in_libc = (uintptr_t)dlsym(RTLD_NEXT, "gnu_get_libc_version");
	struct link_map *library;
	Dl_info info;

	if (!dladdr1(function, &info, (void **)&library, RTLD_DL_LINKMAP))
		return;
	code_start = (uintptr_t)info.dli_fbase;
	code_end = (uintptr_t)library->l_ld;
	if (allocator_has(in_libc))
		code_end = 0;
}

bool allocator_find(void)
{
	static bool has_begun;

	if (LIKELY(has_begun))
		return next.malloc;
	has_begun = true;
	FIND_NEXT(next.free, "free");
	FIND_NEXT(next.calloc, "calloc");
	FIND_NEXT(next.realloc, "realloc");
	FIND_NEXT(next.posix_memalign, "posix_memalign");
	FIND_NEXT(next.aligned_alloc, "aligned_alloc");
	FIND_NEXT(next.memalign, "memalign");
	FIND_NEXT(next.valloc, "valloc");
	FIND_NEXT(next.pvalloc, "pvalloc");
	FIND_NEXT(next.malloc, "malloc");
	find_code((void *)next.malloc);
	return true;
}

bool allocator_has(uintptr_t addr)
{
	return addr >= code_start && addr < code_end;
}

static void first_free(void *block)
{
	if (allocator_find())
		next.free(block);
}

/* The body of a function that returns a new block of that size. */
#define ALLOCATE(size, call)    \
	if (is_unsampled(size)) \
		return call;    \
	return allocator_find() ? record_block(call, size, CALLER) : NULL

static size_t product(size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

EXPORTED void *malloc(size_t size)
{
	ALLOCATE(size, next.malloc(size));
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
	ALLOCATE(product(nmemb, size), next.calloc(nmemb, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	ALLOCATE(size, next.aligned_alloc(alignment, size));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	ALLOCATE(size, next.memalign(alignment, size));
}

EXPORTED void *valloc(size_t size)
{
	ALLOCATE(size, next.valloc(size));
}

EXPORTED void *pvalloc(size_t size)
{
	ALLOCATE(size, next.pvalloc(size));
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	if (is_unsampled(size))
		return next.posix_memalign(memptr, alignment, size);

	int cause = allocator_find() ? next.posix_memalign(memptr, alignment, size) : ENOMEM;
	record_block(cause ? NULL : *memptr, size, CALLER);
	return cause;
}

static __attribute__((noinline)) void record_and_free(void *block)
{
	record_release(block, HEAP_FREE);
	next.free(block);
}

EXPORTED void free(void *ptr)
{
	if (LIKELY(!blocks_may_have(ptr)))
		next.free(ptr);
	else
		record_and_free(ptr);
}

static void *resize(void *ptr, size_t size, const struct heap_frame *caller)
{
	if (!allocator_find())
		return NULL;

	bool was_recorded = blocks_may_have(ptr) && record_release(ptr, HEAP_RESIZE);
	void *block = next.realloc(ptr, size);
	if (!block && size && was_recorded)
		record_failed_resize(ptr);
	return is_unsampled(size) ? block : record_block(block, size, caller);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	if (!blocks_may_have(ptr) && is_unsampled(size))
		return next.realloc(ptr, size);
	return resize(ptr, size, CALLER);
}

EXPORTED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	return resize(ptr, product(nmemb, size), CALLER);
}
