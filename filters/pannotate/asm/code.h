/* A function's instructions. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/vec.h"

enum reference {
	REFERS_TO_NOTHING,
	REFERS_BY_JUMP,
	REFERS_BY_CALL,
	REFERS_TO_DATA, /* objdump's comment has the address */
};

struct instruction {
	uint64_t address;
	struct str text; /* without the name of its target */
	enum reference reference;
	uint64_t target;
	uint64_t weight;
};

/* Starts zeroed, but for its bounds. */
struct code {
	uint64_t start, end;
	VEC(struct instruction) list; /* by rising address, and within the bounds */
	struct arena arena;
};

typedef VEC(struct code *) code_list;

static inline void code_deinit(struct code *code)
{
	vec_deinit(&code->list);
	arena_deinit(&code->arena);
}
