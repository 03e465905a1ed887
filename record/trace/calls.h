/* Limits what stopping a thread does to the system call that it is in. */
#pragma once

#include "record/unwind/arch.h"

/* These are about a call that has just returned. */

/* Whether it failed with EINTR, the kernel will not start it again, and doing so is safe. */
bool call_can_be_repeated(const struct system_call *call);

/* Whether such a call waits without a time limit, which repeating it would renew. */
bool call_is_endless(const struct system_call *call);

/* The time limit of such a call, if an argument holds it in milliseconds; otherwise 0 or less. */
int call_timeout_ms(const struct system_call *call);
struct system_call call_with_timeout(const struct system_call *call, uint64_t ms);

/* Whether it read fewer zeros or random bytes than were asked for, of which there are more. */
bool call_is_cut_read(const struct system_call *call, uint32_t tid);

/*
 * Whether it moved only a part of its bytes, although it waits for all unless a signal comes. If
 * so, gives a call for the rest, or for the next piece of a vector.
 */
bool call_rest_of_transfer(const struct system_call *call, uint32_t tid, struct system_call *ret);

/* Whether it moved so many bytes that a stop might have done that. */
bool call_is_long_transfer(const struct system_call *call);

/* For a call that is beginning: whether it starts a thread that no tracer may follow, as
 * LeakSanitizer's check does first. */
bool call_starts_leak_check(const struct system_call *call);
