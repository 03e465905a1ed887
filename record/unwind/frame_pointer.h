/* For stacks whose frame pointer was not sampled, as those of blocked threads are. */
#pragma once

#include "record/unwind/unwind.h"

/* Whether the frame's rule may need the frame pointer, and no callee has saved it. */
bool frame_pointer_is_missing(const struct unwind_frame *frame);

/* Works it out from the function's code. False unless that leaves only one value. */
bool frame_pointer_recover(struct sites *sites, struct unwind_frame *frame);
