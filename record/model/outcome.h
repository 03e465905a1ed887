/* What only the source of the samples knows, once it has ended. */
#pragma once

#include "lib/base/buf.h"

struct losses {
	uint64_t in_rings;  /* records that the recorder had no room for */
	uint64_t in_queue;  /* samples dropped because the output was not being read */
	uint64_t throttles; /* times that the kernel paused sampling */
};

/* Once sampling is over: which processes to wait for, if they have yet to name their code. */
enum name_wait {
	NAME_WAIT_NONE,
	NAME_WAIT_FOR_PROMISED, /* those that were told to write a perf map as they exit */
	NAME_WAIT_FOR_ANY,
};

/* What the runtimes have to tell people. */
struct runtime_report {
	struct buf advice;          /* sentences for the summary */
	uint64_t generated_samples; /* those with generated code, which that advice covers */
};

struct outcome {
	struct losses losses;
	uint64_t duration_ns;
	/* The target's CPU time while it was sampled. Each is 0 if unknown. */
	uint64_t user_ns, system_ns;
	bool program_has_ended;                /* the one that prec started and sampled */
	const char *partial;                   /* for META_PARTIAL, or NULL */
	uint32_t exit_status;                  /* of a command that exited by itself */
	uint64_t left_running;                 /* processes that outlived it */
	const struct runtime_report *runtimes; /* or NULL */
};

static inline uint64_t outcome_lost(const struct outcome *outcome)
{
	return outcome->losses.in_rings + outcome->losses.in_queue;
}
