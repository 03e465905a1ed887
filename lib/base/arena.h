/* Memory for things that die together. An arena starts zeroed, and never moves what it holds. */
#pragma once

#include "lib/base/mem.h"
#include "lib/base/str.h"

struct arena {
	struct arena_block *blocks;
	char *free_space;
	size_t free_size;
};

void arena_deinit(struct arena *arena);

/* Uninitialised memory, aligned for any integer or pointer. */
ALLOCATES void *arena_alloc(struct arena *arena, size_t size);

ALLOCATES void *arena_copy(struct arena *arena, const void *data, size_t size);

/* A copy of s, with a NUL after it. */
struct str arena_copy_str(struct arena *arena, struct str s);
