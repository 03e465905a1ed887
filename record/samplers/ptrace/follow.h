/* Takes in the threads that come, change and go, and reports them. */
#pragma once

#include "record/samplers/ptrace/tracer.h"

/* Starts to trace the target, without stopping it. */
int follow_target(struct tracer *tracer, uint32_t child_pid, struct error *err);

/* For a thread that a traced one has started. NULL if /proc does not have it. */
struct tracee *follow_birth(struct tracer *tracer, uint32_t tid);

/* At a parent's stop in fork: takes in the child, which may not get to run before the parent ends.
 */
void follow_fork(struct tracer *tracer, uint32_t parent_tid);

/* At the stop after an exec, by a thread that had the old id. Returns the thread as it is now. */
struct tracee *follow_exec(struct tracer *tracer, uint32_t pid, uint32_t old_tid);

/* Reports all that a zombie has used, and under which name. */
void follow_cpu_time(struct tracer *tracer, struct tracee *tracee);

/* For a thread that has ended, or has been let go. */
void follow_end(struct tracer *tracer, struct tracee *tracee);

/* Reports the name in the thread's latest stat, if it is new. */
void follow_comm(struct tracer *tracer, struct tracee *tracee);

/* Says, once, that a process has closed its memory to us. */
void follow_unreadable(struct tracer *tracer, const struct tracee *tracee);

/* What ptrace is to report of the thread. */
long follow_options(bool is_alone, struct obstacles obstacles);

struct layout_reader follow_reader(struct tracer *tracer, const struct tracee *tracee);
