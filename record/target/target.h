/* What a live recording samples: the program that prec starts, or what is running already. */
#pragma once

#include "record/target/child.h"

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
	id_list pids; /* those that were named, and then the descendants that they had */
	size_t named_count;
	VEC(struct thread_id) tids; /* none is of a process in pids */
	const id_list *cpus;        /* empty for all */

	/* Private. */
	VEC(struct watched_task) watched;
};

/* Fails if an id or a CPU does not exist. Call target_deinit() even then. */
int target_init(struct target *target, const struct settings *settings, struct error *err);
void target_deinit(struct target *target);

/* For an item of target->pids. A descendant that cannot be sampled does not stop the recording. */
static inline bool target_was_named(const struct target *target, const uint32_t *pid)
{
	return (size_t)(pid - target->pids.items) < target->named_count;
}

/* Sets the origin's command and arguments: those of the processes, or of the child to be run. */
void target_describe(const struct target *target, char **command, bool is_full,
		     struct origin *origin);

/* Whether the processes and threads that were named for a TARGET_RUNNING have all ended. */
bool target_has_ended(struct target *target);

struct cpu_time {
	uint64_t user_ns, system_ns;
};

/* Of a TARGET_RUNNING: so far, or when it was last seen. */
struct cpu_time target_cpu_time(struct target *target);
