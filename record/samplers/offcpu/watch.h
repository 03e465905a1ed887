/* Follows one thread from poll to poll, and makes samples of its waits. */
#pragma once

#include "record/inspectors/inspector.h"
#include "record/model/event.h"
#include "record/samplers/offcpu/kernel_chain.h"
#include "record/samplers/offcpu/mappings.h"
#include "record/samplers/offcpu/probe.h"
#include "record/samplers/offcpu/wait_accounting.h"

/* What all watches share. */
struct watch_context {
	struct event_sink sink;
	const struct event_type *type;
	const struct arch *arch; /* NULL to take no user stack */
	size_t window;           /* the most bytes of stack to copy, */
	bool is_deep;            /* unless this is set */
	bool has_own_stops;      /* the CPU sampler's short stops of a thread are no waits */
	bool reports_maps_late;  /* as in struct origin */
	bool sees_kernel;
	struct kernel_chains kernel;
	struct mappings mappings;
	struct call_reader call_reader;
	uint64_t interval_ns; /* the usual time between polls */
	uint64_t changed_ns;  /* when a mapping or a name was last reported */
	uint64_t end_ns;      /* of the recording, once it has come */

	/* Complete once all watches have finished. */
	uint64_t runnable_ns, unseen_ns;
	/* A measure of the work done, in polls of a thread that has not moved. */
	uint64_t work;

	/* Private. */
	struct buf stack, other_stack, kernel_stack, calls;
	uint64_t other_stack_addr;
	uint32_t inspected_pid; /* the last process whose program was read, for its other threads */
	const struct inspector *inspector;
};

/* The wait that was seen last. Its time gathers, so that a long one needs few samples. */
struct wait {
	uint64_t seen_ns; /* when it was first seen; 0 if there is none */
	uint64_t start_ns;
	uint64_t unsent_ns, sent_ns;
	bool is_stop; /* by a tracer */
	struct kernel_entry entry;
	struct buf stack, other_stack, chain, calls;
	uint64_t other_stack_addr;
};

struct watch {
	struct thread_stat thread_stat;
	struct wait_account account;

	/* Private. */
	struct wait wait;
	struct extent stack_extent;
	bool knows_program;
	const struct inspector *inspector; /* of that program, or NULL */
};

void watch_context_deinit(struct watch_context *context);

void watch_init(struct watch *watch, uint32_t pid, uint32_t tid);
void watch_deinit(struct watch *watch);

/* Its time counts from start_ns, with the schedule at that time. */
void watch_start(struct watch *watch, uint64_t start_ns, struct schedule schedule);

/* False if the thread is gone. */
bool watch_poll(struct watch *watch, struct watch_context *context);

/* Whether it has been in one wait for a long time. */
bool watch_is_idle(const struct watch *watch);

/* An event shows that the thread had woken by then. */
void watch_saw_awake(struct watch *watch, struct watch_context *context, uint64_t time_ns);

/* Call it while the sink still has the old program's mappings. */
void watch_saw_exec(struct watch *watch, struct watch_context *context, uint64_t time_ns);

/* Call it before the sink learns of a file's code, which may replace that of a wait that is over.
 */
void watch_saw_map(struct watch *watch, struct watch_context *context, uint64_t time_ns);

/* Sends all that is due. Only watch_deinit() may follow. */
void watch_finish(struct watch *watch, struct watch_context *context);
