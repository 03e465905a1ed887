/* The threads whose waits are sampled. It learns of them from a CPU sampler's events. */
#pragma once

#include "lib/base/intmap.h"
#include "record/samplers/offcpu/watch.h"
#include "record/target/target.h"

/* Starts zeroed, but for the target and the context's settings. */
struct thread_list {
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

void thread_list_deinit(struct thread_list *list);

/* Adds the threads that exist now of a process. Fails if their waits may not be seen. */
int thread_list_add_process(struct thread_list *list, uint32_t pid, struct error *err);
int thread_list_add_thread(struct thread_list *list, struct thread_id id, struct error *err);

/* Waits count from now on, or from the exec of the child that is the target. */
void thread_list_start(struct thread_list *list);
void thread_list_start_at_exec(struct thread_list *list, uint64_t exec_ns);

/* Call it for each event, before the event goes to the sink. */
void thread_list_note(struct thread_list *list, const struct event *event);

/* Once started, looks at every thread; or, of those that have long been idle, at a few in turn. */
void thread_list_poll(struct thread_list *list, bool at_all);

/* Sends what is due, and forgets all threads. */
void thread_list_finish(struct thread_list *list);
