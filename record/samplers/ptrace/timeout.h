/*
 * A wait that tracing has woken starts again, as the very same call. That would renew its time
 * limit, so the tracer ends it when the first limit is up.
 */
#pragma once

#include "record/arch/arch.h"

struct timeout {
	uint64_t deadline_ns; /* 0 if there is none */
	int64_t result;       /* of the call, when its time is up */
};

/* Whether the call ended for a signal or a stop, and the kernel will not make it again as it was.
 */
bool call_was_woken(const struct system_call *call);

/* For such a call, which began at start_ns or shortly before. */
struct timeout timeout_of_call(const struct system_call *call, uint32_t tid, uint64_t start_ns);
