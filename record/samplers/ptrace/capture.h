/* Copies a stopped thread's stack. */
#pragma once

#include "record/arch/arch.h"
#include "record/inspectors/inspector.h"
#include "record/samplers/ptrace/layout.h"
#include "record/target/target.h"

/* Room for the copies. Starts zeroed. */
struct capture {
	struct buf stack, other_stack, calls;
	struct call_reader call_reader;
};

/* Fills in the sample's registers and stacks, which last until the next call. False if the process
 * forbids reading its memory. */
bool capture_sample(struct capture *capture, const struct settings *settings,
		    const struct layout *layout, struct thread_id id,
		    const struct stopped_thread *thread, struct sample_event *sample);

/* Follows the sample's frame pointers as the kernel would, for at most depth frames. */
void capture_walk_frame_pointers(const struct sample_event *sample, uint32_t depth,
				 struct buf *chain);
