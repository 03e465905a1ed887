/*
 * Asks the live process for the names and mappings that lost events may have held, and fills the
 * holes in stacks. --raw does not unwind, so it cannot wait to see whether they are needed.
 */
#pragma once

#include "lib/base/intmap.h"
#include "record/model/event.h"

#define TOUCHED_STACKS_KEPT 1024

/* Starts zeroed. */
struct missing_data {
	bool keeps_names; /* the threads do not go by the kernel's */

	bool has_lost, has_new_loss;
	uint64_t round_start_ns;
	struct intmap asked; /* the threads and processes, since that time */
	uint64_t touched[TOUCHED_STACKS_KEPT];
};

void missing_data_deinit(struct missing_data *self);

static inline void missing_data_note_loss(struct missing_data *self)
{
	self->has_lost = self->has_new_loss = true;
}

/* Before a sample: reports its thread's name and its mappings, if they may have been lost. */
void missing_data_ask_process(struct missing_data *self, const struct event *sample,
			      event_handler *handle, void *context);

/* After a sample whose copy starts at sp: sees to it that later copies get further. */
void missing_data_fill_hole(struct missing_data *self, const struct event *event, uint64_t sp);
