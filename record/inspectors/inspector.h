/*
 * The part of a runtime that a sampler needs: it reads the runtime's own records in a thread that
 * is stopped or blocked. It is apart from runtimes/ because the static recorder has it too.
 */
#pragma once

#include "record/arch/arch.h"
#include "record/model/settings.h"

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

/* A runtime has the hooks of one group, and in the first only is_in_file() is required. */
struct inspector {
	/* A runtime with stacks of its own */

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

	/* An interpreter, which has calls that no native stack shows */

	const char *interpreter; /* as in struct settings */
	void *(*create)(const struct settings *settings);
	void (*destroy)(void *state);
	/*
	 * Adds a thread's calls to an empty buffer, as model/calls.h describes. wait_addr is the
	 * first argument of the system call that it is blocked in, or 0.
	 */
	void (*read_calls)(void *state, uint32_t pid, uint32_t tid, uint64_t wait_addr,
			   struct buf *calls);
};

/* Reads the calls of the interpreter that the settings name. Starts zeroed. */
struct call_reader {
	const struct inspector *inspector;
	void *state;
};

void call_reader_init(struct call_reader *reader, const struct settings *settings);
void call_reader_deinit(struct call_reader *reader);

/* Replaces the calls with the thread's; with none, if no interpreter was named. */
void call_reader_read(struct call_reader *reader, uint32_t pid, uint32_t tid, uint64_t wait_addr,
		      struct buf *calls);

/* These return NULL if no runtime is in the file, or in the thread's program. */
const struct inspector *inspector_of_file(struct str elf_file);
const struct inspector *inspector_of_program(uint32_t tid);
