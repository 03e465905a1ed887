/* The malloc family. */
#include <errno.h>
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
	return true;
}

static void *library_of(void *function)
{
	Dl_info info;

	return dladdr(function, &info) ? info.dli_fbase : NULL;
}

bool allocator_has(void *function)
{
	static void *allocator, *libc;

	if (!allocator && allocator_find()) {
		libc = library_of(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
		allocator = library_of((void *)next.malloc);
	}
	return allocator != libc && allocator == library_of(function);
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

EXPORTED void *calloc(size_t count, size_t size)
{
	ALLOCATE(product(count, size), next.calloc(count, size));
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

EXPORTED int posix_memalign(void **ret, size_t alignment, size_t size)
{
	if (is_unsampled(size))
		return next.posix_memalign(ret, alignment, size);

	int cause = allocator_find() ? next.posix_memalign(ret, alignment, size) : ENOMEM;
	record_block(cause ? NULL : *ret, size, CALLER);
	return cause;
}

static __attribute__((noinline)) void record_and_free(void *block)
{
	record_release(block, HEAP_FREE);
	next.free(block);
}

EXPORTED void free(void *block)
{
	if (LIKELY(!blocks_may_have(block)))
		next.free(block);
	else
		record_and_free(block);
}

static void *resize(void *old, size_t size, const struct heap_frame *caller)
{
	if (!allocator_find())
		return NULL;

	bool was_recorded = blocks_may_have(old) && record_release(old, HEAP_RESIZE);
	void *block = next.realloc(old, size);
	if (!block && size && was_recorded)
		record_failed_resize(old);
	return is_unsampled(size) ? block : record_block(block, size, caller);
}

EXPORTED void *realloc(void *old, size_t size)
{
	if (!blocks_may_have(old) && is_unsampled(size))
		return next.realloc(old, size);
	return resize(old, size, CALLER);
}

EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
	return resize(old, product(count, size), CALLER);
}
