/* Reads the calling thread's stack. */
#pragma once

#include "record/samplers/heap/shared.h"

/* Call it on the first thread. */
void stack_init(void);

/* The top of the thread's own stack; or 0 if sp is on another, as a coroutine's is. */
uintptr_t stack_top(uintptr_t sp);

enum walk_state {
	WALK_GOES_ON,
	WALK_AT_ROOT,
	WALK_FAILED, /* prec has given no rule for some frame */
};

struct walk {
	struct heap_frame frame;
	uintptr_t top;
	uint32_t space;
	enum walk_state state;
};

/* Stores the next return addresses, by the rules that prec has given. Returns how many. */
size_t stack_walk(struct walk *walk, uintptr_t *pcs, size_t room);

/* Copies memory up to the first page that cannot be read. Returns how many bytes. */
size_t stack_copy_window(void *to, uintptr_t from, size_t len);
