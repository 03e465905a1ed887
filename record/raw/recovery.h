/*
 * What the recorder that unwinds does when it sees a need, done blindly: it asks the live process
 * for what a loss may have swallowed, and fills the holes in stacks.
 */
#pragma once

#include "lib/base/intmap.h"
#include "record/model/event.h"

#define TOUCHED_STACKS_KEPT 1024

/* Starts zeroed. */
struct recovery {
	bool keeps_names; /* the threads do not go by the kernel's */

	bool has_lost, has_new_loss;
	uint64_t round_start_ns;
	struct intmap asked; /* the threads and processes, since that time */
	uint64_t touched[TOUCHED_STACKS_KEPT];
};

void recovery_deinit(struct recovery *recovery);

static inline void recovery_note_loss(struct recovery *recovery)
{
	recovery->has_lost = recovery->has_new_loss = true;
}

/* Before a sample: reports its thread's name and its mappings, if they may have been lost. */
void recovery_ask_process(struct recovery *recovery, const struct event *sample,
			  event_handler *handle, void *context);

/* After a sample whose copy starts at sp: sees to it that later copies get further. */
void recovery_fill_hole(struct recovery *recovery, const struct event *event, uint64_t sp);
