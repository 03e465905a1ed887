/*
 * Makes a failed allocation inside any library end the tool, as one of its own does. Left to
 * themselves, jansson reports bad JSON or drops a key, regexec() reports no match, iconv_open() an
 * unknown encoding, and libdw crashes. The linker takes this file for any program that allocates.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/mem.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HAS_OWN_ALLOCATOR
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_OWN_ALLOCATOR
#endif

#if defined(__GLIBC__) && !defined(HAS_OWN_ALLOCATOR)

/* A larger size may be the claim of a damaged binary, which libelf refuses and prec outlives. */
#define PLAUSIBLE_SIZE_MAX ((size_t)256 << 20)

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *old, size_t size) __asm__("__libc_realloc");

static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *old, size_t size);
	bool was_sought;
} next = { glibc_malloc, glibc_calloc, glibc_realloc, false };

/*
 * free() may be that of a preloaded allocator. The first call comes before there are threads. A
 * static program has no next allocator, and an old dlsym() allocates: both get glibc's.
 */
static void find_next(void)
{
	if (next.was_sought)
		return;
	next.was_sought = true;
	if (!dlsym(RTLD_NEXT, "malloc"))
		return;
	next.malloc = dlsym(RTLD_NEXT, "malloc");
	next.calloc = dlsym(RTLD_NEXT, "calloc");
	next.realloc = dlsym(RTLD_NEXT, "realloc");
}

static void *checked(void *memory, size_t size)
{
	if (!memory && size <= PLAUSIBLE_SIZE_MAX)
		out_of_memory();
	return memory;
}

/* Weak, since a static program gets glibc's definitions too. */
__attribute__((weak)) void *malloc(size_t size)
{
	find_next();
	return checked(next.malloc(size), size);
}

__attribute__((weak)) void *calloc(size_t nmemb, size_t size)
{
	size_t total;

	find_next();
	return checked(next.calloc(nmemb, size),
		       __builtin_mul_overflow(nmemb, size, &total) ? SIZE_MAX : total);
}

__attribute__((weak)) void *realloc(void *ptr, size_t size)
{
	find_next();
	/* With no size it frees, and may return NULL. */
	return checked(next.realloc(ptr, size), size || !ptr ? size : SIZE_MAX);
}

#endif
