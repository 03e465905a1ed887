#include "lib/base/arena.h"

#define BLOCK_SIZE STEP_SIZE(64 << 10)

struct arena_block {
	struct arena_block *next;
	uint64_t data[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
	*arena = (struct arena){ 0 };
}

static void *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = xmalloc(sizeof(*block) + size);

	block->next = arena->blocks;
	arena->blocks = block;
	return block->data;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	/* A large object gets a block of its own, so that the current block is not wasted. */
	if (size > BLOCK_SIZE / 8)
		return add_block(arena, size);

	size = (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
	if (size > arena->free_size || !arena->free_space) {
		arena->free_space = add_block(arena, BLOCK_SIZE);
		arena->free_size = BLOCK_SIZE;
	}
	arena->free_space += size;
	arena->free_size -= size;
	return arena->free_space - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

struct str arena_copy_str(struct arena *arena, struct str s)
{
	char *copy = arena_alloc(arena, s.len + 1);

	if (s.len)
		memcpy(copy, s.ptr, s.len);
	copy[s.len] = '\0';
	return (struct str){ copy, s.len };
}
