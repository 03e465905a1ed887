/* Deals with the stops of traced threads, so that each goes on as if it had no tracer. */
#pragma once

#include "record/samplers/ptrace/tracer.h"

/* Handles the stop or the end of that thread, or of any if tid is 0. False if there was none. */
bool stops_handle(struct tracer *tracer, uint32_t tid);

/* Brings about a stop, unless one is on its way, and takes a sample then. */
void stops_ask_for_sample(struct tracee *tracee);

/* Wakes the threads whose waits have reached their deadlines, and finds the next deadline. */
void stops_end_waits(struct tracer *tracer, uint64_t now_ns);

/* Brings about the stops at which threads get their own registers back, and begins no more resumed
 * calls.
 */
void stops_end_resumes(struct tracer *tracer);
