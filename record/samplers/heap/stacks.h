/* Numbers the distinct stacks of one process, each with its thread's name. */
#pragma once

#include "lib/base/strtab.h"
#include "record/samplers/heap/rules.h"

/* Starts zeroed, but for the first four. */
struct heap_stacks {
	struct session *session;
	struct heap_rules *rules; /* NULL if the library is to copy every stack */
	uint32_t pid;
	const char *comm; /* if set, in place of the threads' names */

	/* Private. */
	struct strtab known;
	struct strtab walks; /* as the library sends them, which holds until the mappings change */
	VEC(uint32_t) stack_of_walk;
	struct intmap mappings; /* hashes of those that the session has */
	uint64_t maps_due_ns;
	site_list frames;
	struct buf key;
};

void heap_stacks_deinit(struct heap_stacks *stacks);

/* Tells the session of the process's code. After an exec, the session has none of it. */
void heap_stacks_read_maps(struct heap_stacks *stacks, bool is_new_program);

/* The number of an allocation's stack, which must be aligned. UINT32_MAX if it is damaged. */
uint32_t heap_stacks_intern(struct heap_stacks *stacks, const struct heap_allocation *allocation,
			    struct str stack, uint64_t time_ns);

/* Writes a sample with that stack. It has its type, time and period already. */
void heap_stacks_write(struct heap_stacks *stacks, uint32_t stack, struct queued_sample sample);
