/* What a live recording samples: the program that prec starts, or what is running already. */
#pragma once

#include "record/live/child.h"

enum target_kind {
	/* The child, with its threads and children, from its next exec on. */
	TARGET_CHILD,
	/* The processes in pids, with the threads and children they start; the threads in tids
	 * alone. */
	TARGET_RUNNING,
	/* Every process. */
	TARGET_MACHINE,
};

struct thread_id {
	uint32_t pid, tid;
};

struct target {
	enum target_kind kind;
	id_list pids;
	VEC(struct thread_id) tids; /* none is of a process in pids */
	const id_list *cpus;        /* empty for all */

	/* Private: what must end for the recording to end. */
	VEC(struct watched_task) watched;
};

/* Fails if an id or a CPU does not exist. Call target_deinit() even then. */
int target_init(struct target *target, const struct settings *settings, struct error *err);
void target_deinit(struct target *target);

/* Adds the command lines of the running processes and threads, for people. */
void target_describe(const struct target *target, struct buf *command);

/* Whether the processes and threads of a TARGET_RUNNING have all ended. */
bool target_has_ended(struct target *target);

struct cpu_time {
	uint64_t user_ns, system_ns;
};

/* Of a TARGET_RUNNING: so far, or when it was last seen. */
struct cpu_time target_cpu_time(struct target *target);
