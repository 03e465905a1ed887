/* The calls that move all their bytes, unless the kernel finds a signal or a stop pending. */
#pragma once

#include "record/arch/arch.h"

/* These are about a call that has just returned. */

/* Whether it is one of those, and moved only a part. */
bool transfer_is_short(const struct system_call *call, uint32_t tid);

/*
 * If so, gives the same call for the rest, or for the next piece of a vector. That piece is
 * described in the thread's stack, below the part that is in use.
 */
bool transfer_rest(const struct stopped_thread *thread, uint32_t tid, struct system_call *ret);

/* Whether it moved so many bytes that a stop might have cut it. */
bool transfer_is_long(const struct system_call *call);
