/* The threads and processes that the tracer holds. */
#pragma once

#include "lib/base/intmap.h"
#include "record/samplers/ptrace/layout.h"
#include "record/samplers/ptrace/obstacles.h"
#include "record/samplers/ptrace/sample_timing.h"
#include "record/samplers/ptrace/syscall_resume.h"
#include "record/samplers/ptrace/timeout.h"
#include "record/target/target.h"

struct traced_process {
	uint32_t pid;
	uint32_t thread_count;
	struct layout layout;
	struct obstacles obstacles;
	bool is_before_exec; /* it is prec's child, and still runs prec's code */
	/* The thread that starts a leak check. It is held until the others have been let go. */
	uint32_t checking_tid;
};

struct tracee {
	struct thread_id id;
	struct traced_process *process;
	struct sample_timing timing;
	char comm[COMM_LEN_MAX + 1]; /* as it was last reported */
	bool is_alone;               /* what it starts is not to be followed */
	long options;                /* as last given to ptrace */

	bool is_interrupted; /* by us, and it has not stopped yet */
	bool owes_sample;    /* at its next stop */
	bool is_listening;   /* stopped by job control */
	bool is_in_call;     /* known only while its calls are watched */
	uint32_t calls_to_watch;
	struct syscall_resume resume;
	struct timeout timeout; /* of a wait that has been started again */
};

/* Starts zeroed. */
struct tracees {
	VEC(struct tracee *) all; /* in no order */
	struct intmap index_of;
};

/* NULL if it is not held. */
struct tracee *tracees_find(const struct tracees *tracees, uint32_t tid);
struct traced_process *tracees_find_process(const struct tracees *tracees, uint32_t pid);

/* A process comes with its first thread, and goes with its last. */
struct tracee *tracees_add(struct tracees *tracees, struct thread_id id);
void tracees_remove(struct tracees *tracees, struct tracee *tracee);
