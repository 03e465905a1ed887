/*
 * The process that traces the target. It is not a thread of prec, so the target never waits for
 * prec, even while that is stopped; and it lets go by exiting, which disturbs no thread.
 */
#pragma once

#include "record/samplers/ptrace/capture.h"
#include "record/samplers/ptrace/channel.h"
#include "record/samplers/ptrace/tracees.h"

struct tracer {
	const struct settings *settings;
	const struct target *target;
	uint64_t period_ns;
	struct channel channel;
	struct tracees tracees;
	struct capture capture;
	uint64_t lost; /* samples that have not been reported as such */
	uint64_t sampled_ns, signal_count;
	uint64_t timeout_ns; /* no tracee's deadline is earlier */
	bool is_sampling, is_leaving;
	bool forbids_resumes;  /* it is about to exit */
	struct obstacles told; /* each kind is told once */
	bool told_unreadable;
};

/* Call it in a new process that has only the channel open. The child is for a TARGET_CHILD. */
_Noreturn void tracer_run(struct tracer *tracer, uint32_t child_pid);
