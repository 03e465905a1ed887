/*
 * Supplies the part of a live thread's stack that lies beyond the kernel's copy, where that part is
 * known not to have changed.
 *
 * Every call writes its return address. So a hardware watchpoint is set on that of the outermost
 * frame in the copy, and then the stack above it is read. If a later sample has a frame there, and
 * the watchpoint has counted no write, that frame was called before the read and has not returned.
 * Its callers are then those that were read.
 */
#pragma once

#include "record/unwind/unwind.h"

/* Starts zeroed. */
struct outer_stacks {
	VEC(struct outer_stack) threads;
	uint64_t next_check_ns; /* of how often they switch */
};

void outer_stacks_deinit(struct outer_stacks *stacks);

/* For a sample that is deeper than its copy: gives it with the thread's outer stack, if one holds.
 */
bool outer_stacks_extend(struct outer_stacks *stacks, const struct event *event,
			 struct sample_event *ret);

/*
 * Follows each such sample. cut is the last frame of a walk that still ran out of stack, or NULL if
 * the outer stack served. Returns whether a watchpoint was set.
 */
bool outer_stacks_note_walk(struct outer_stacks *stacks, const struct event *event,
			    const struct save_area *cut);

/* Takes in every event. */
void outer_stacks_note_event(struct outer_stacks *stacks, const struct event *event);
