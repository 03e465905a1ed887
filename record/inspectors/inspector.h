/*
 * The part of a runtime that a sampler needs: it reads the runtime's own records in a thread that
 * is stopped or blocked. It is apart from runtimes/ because the static recorder has it too.
 */
#pragma once

#include "record/arch/arch.h"
#include "record/model/event.h"

struct addr_range {
	uint64_t start, end;
};

static inline bool addr_range_has(struct addr_range range, uint64_t addr)
{
	return addr >= range.start && addr < range.end;
}

struct found_stacks {
	uint64_t top; /* of the stack that the thread is on */
	/* What is in use of the stack that it came from; empty if there is none. */
	struct addr_range previous;
	bool is_previous_sp_on_stack; /* as in a signal's frame; previous is then all of that stack
				       */
};

/* Only the first hook is required. */
struct inspector {
	bool (*is_in_file)(struct str elf_file);
	/*
	 * For a stopped thread, which was born with the stack "own". False if it is on no stack
	 * that the runtime knows.
	 */
	bool (*find_stacks)(uint32_t tid, const struct stopped_thread *thread,
			    struct addr_range own, struct found_stacks *ret);
	/*
	 * For a blocked thread, whose registers are hidden, given a copy of its stack from sp: what
	 * is in use of the stack that it came from.
	 */
	struct addr_range (*find_previous_stack)(uint32_t tid, uint64_t sp, struct str stack);
	/* Where the stack ends in a sample's copy, if that is one of the runtime's own; or 0. */
	uint64_t (*find_stack_top)(const struct sample_event *sample, const struct arch *arch);
};

/* These return NULL if no runtime is in the file, or in the thread's program. */
const struct inspector *inspector_of_file(struct str elf_file);
const struct inspector *inspector_of_program(uint32_t tid);
