/* The threads whose waits are sampled. It learns of them from a CPU sampler's events. */
#pragma once

#include "lib/base/intmap.h"
#include "record/samplers/offcpu/watch.h"
#include "record/target/target.h"

/* Starts zeroed, but for the target and the context's settings. */
struct roster {
	const struct target *target;
	struct watch_context context;

	/* Private. */
	VEC(struct watch *) all;
	struct intmap slot_of;
	uint64_t start_ns; /* 0 before the start */
	uint64_t round;
	size_t idle_count;
	bool may_be_incomplete;
};

void roster_deinit(struct roster *roster);

/* Adds the threads that exist now of a process. Fails if their waits may not be seen. */
int roster_add_process(struct roster *roster, uint32_t pid, struct error *err);
int roster_add_thread(struct roster *roster, struct thread_id id, struct error *err);

/* Waits count from now on, or from the exec of the child that is the target. */
void roster_start(struct roster *roster);
void roster_start_at_exec(struct roster *roster, uint64_t exec_ns);

/* Call it for each event, before the event goes to the sink. */
void roster_note(struct roster *roster, const struct event *event);

/* Once started, looks at every thread; or, of those that have long been idle, at a few in turn. */
void roster_look(struct roster *roster, bool at_all);

/* Sends what is due, and forgets all threads. */
void roster_finish(struct roster *roster);
