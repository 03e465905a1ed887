/*
 * C++'s new and delete, and other functions that usually call malloc() and free(). jemalloc,
 * tcmalloc and mimalloc have versions that do not. Those are recorded here, and the rest passed on.
 */
#include <stdlib.h>
#include <string.h>

#include "record/samplers/heap/preload/hooks.h"

#if SIZE_MAX > UINT32_MAX
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* All take up to three words, and the ABIs let a function ignore the last ones. */
typedef void *any_function(size_t, size_t, size_t);

struct next {
	const char *name;
	any_function *function;
	enum {
		UNKNOWN,
		PASSED_ON,
		RECORDED,
		ABSENT, /* a C program has loaded C++ code, whose runtime is not in the global scope
			 */
	} way;
};

/* The linker gathers them in an array. */
#define NEXT(symbol)                                                   \
	static struct next next __attribute__((section("nexts"), used, \
					       aligned(sizeof(void *)))) = { .name = (symbol) }
extern struct next first_next[] __asm__("__start_nexts") __attribute__((visibility("hidden")));
extern struct next end_of_nexts[] __asm__("__stop_nexts") __attribute__((visibility("hidden")));

static int way_of(struct next *next)
{
	if (LIKELY(next->way))
		return next->way;
	allocator_find();
	FIND_NEXT(next->function, next->name);
	next->way = !next->function                            ? ABSENT
		    : allocator_has((uintptr_t)next->function) ? RECORDED
							       : PASSED_ON;
	while (!next->function && dlerror())
		continue;
	return next->way;
}

void operators_find(void)
{
	for (struct next *next = first_next; next < end_of_nexts; next++)
		way_of(next);
}

/* What the caller's own runtime has. Only that can run its new-handler and throw. */
static any_function *find_for_caller(const char *name, const struct heap_frame *caller)
{
	static const char *const runtimes[] = { "libstdc++.so.6", "libc++abi.so.1" };
	Dl_info info;
	const char *path = dladdr(pointer_to(caller->pc), &info) ? info.dli_fname : runtimes[0];

	for (size_t i = 0;; path = runtimes[i++]) {
		void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
		void *function = library ? dlsym(library, name) : NULL;

		if (library)
			dlclose(library);
		if (function && function != dlsym(RTLD_DEFAULT, name))
			return (any_function *)function;
		if (i == sizeof(runtimes) / sizeof(*runtimes))
			abort();
	}
}

static void *new_without_runtime(const char *name, size_t size, size_t second, size_t third,
				 const struct heap_frame *caller)
{
	size_t alignment = strstr(name, ALIGNED) ? second : 0;
	size_t left = bytes_left;

	/* It is recorded below, from the right frame. */
	allocator_find();
	bytes_left = SIZE_MAX;
	void *block = alignment ? aligned_alloc(alignment, size) : malloc(size);
	bytes_left = left;
	if (!block)
		return find_for_caller(name, caller)(size, second, third);
	return is_unsampled(size) ? block : record_block(block, size, caller);
}

/* The calls that pass on are jumps, so they leave no frame. */
#define NEW(id, name)                                                                  \
	EXPORTED void *id(size_t size, size_t second, size_t third) __asm__(name);     \
	void *id(size_t size, size_t second, size_t third)                             \
	{                                                                              \
		NEXT(name);                                                            \
		int way = way_of(&next);                                               \
                                                                                       \
		if (way == PASSED_ON || (way == RECORDED && is_unsampled(size)))       \
			return next.function(size, second, third);                     \
		if (way == ABSENT)                                                     \
			return new_without_runtime(name, size, second, third, CALLER); \
		return record_block(next.function(size, second, third), size, CALLER); \
	}

#define DELETE(id, name)                                                          \
	EXPORTED void id(void *block, size_t second, size_t third) __asm__(name); \
	void id(void *block, size_t second, size_t third)                         \
	{                                                                         \
		NEXT(name);                                                       \
		int way = way_of(&next);                                          \
                                                                                  \
		if (way == RECORDED)                                              \
			note_free(block);                                         \
		if (way == ABSENT)                                                \
			free(block);                                              \
		else                                                              \
			next.function((size_t)block, second, third);              \
	}

#define OPERATORS(id, new, delete)                                \
	NEW(new_##id, new SIZE)                                   \
	NEW(new_##id##_nothrow, new SIZE NOTHROW)                 \
	NEW(new_##id##_aligned, new SIZE ALIGNED)                 \
	NEW(new_##id##_aligned_nothrow, new SIZE ALIGNED NOTHROW) \
	DELETE(delete_##id, delete)                               \
	DELETE(delete_##id##_sized, delete SIZE)                  \
	DELETE(delete_##id##_nothrow, delete NOTHROW)             \
	DELETE(delete_##id##_aligned, delete ALIGNED)             \
	DELETE(delete_##id##_sized_aligned, delete SIZE ALIGNED)  \
	DELETE(delete_##id##_aligned_nothrow, delete ALIGNED NOTHROW)

OPERATORS(object, "_Znw", "_ZdlPv")
OPERATORS(array, "_Zna", "_ZdaPv")
DELETE(sized_free, "free_sized")
DELETE(aligned_sized_free, "free_aligned_sized")

/* For a function that returns a new string. */
#define COPY(id, name)                                                               \
	EXPORTED char *id(size_t first, size_t second) __asm__(name);                \
	char *id(size_t first, size_t second)                                        \
	{                                                                            \
		NEXT(name);                                                          \
                                                                                     \
		if (way_of(&next) != RECORDED)                                       \
			return next.function(first, second, 0);                      \
                                                                                     \
		char *copy = next.function(first, second, 0);                        \
		size_t size = copy ? strlen(copy) + 1 : 0;                           \
		return is_unsampled(size) ? copy : record_block(copy, size, CALLER); \
	}

COPY(copy_string, "strdup")
COPY(copy_string_start, "strndup")
