/* Limits what stopping a thread does to the system call that it is in. */
#pragma once

#include "record/unwind/arch.h"

/* These are about a call that has just returned. */

/* Whether it failed with EINTR, the kernel will not start it again, and doing so is safe. */
bool call_can_be_repeated(const struct system_call *call);

/* Whether such a call waits without a time limit, which repeating it would renew. */
bool call_is_endless(const struct system_call *call);

/* Whether it moved fewer bytes than were asked for, and the stop is the likely reason. */
bool call_was_cut_short(const struct system_call *call, uint32_t tid);

/* Whether it moved so many bytes that a stop might have done that. */
bool call_is_long_transfer(const struct system_call *call);

/* For a call that is beginning: whether it starts a thread that no tracer may follow, as
 * LeakSanitizer's check does first. */
bool call_starts_leak_check(const struct system_call *call);
