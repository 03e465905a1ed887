/* Limits what stopping a thread does to the system call that it is in. */
#pragma once

#include "record/unwind/arch.h"

/* These are about a call that has just returned. */

/* Whether it failed with EINTR, the kernel will not start it again, and doing so is safe. */
bool call_can_be_repeated(const struct system_call *call);

/* Whether such a call waits without a time limit, which repeating it would renew. */
bool call_is_endless(const struct system_call *call);

/* Whether it moved fewer bytes than were asked for, with the stop as the likely reason. */
enum cut {
	CUT_NONE,
	CUT_REPEATABLE, /* it read zeros or random bytes, of which there are more */
	CUT_FOR_GOOD,
};

enum cut call_find_cut(const struct system_call *call, uint32_t tid);

/* Whether it moved so many bytes that a stop might have done that. */
bool call_is_long_transfer(const struct system_call *call);

/* For a call that is beginning: whether it starts a thread that no tracer may follow, as
 * LeakSanitizer's check does first. */
bool call_starts_leak_check(const struct system_call *call);
