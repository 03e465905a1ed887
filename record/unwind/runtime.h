/*
 * The hooks by which a language's runtime changes how stacks are found and named. They are called
 * on the thread that unwinds, and any of them may be NULL. runtimes/runtimes.c lists the runtimes.
 */
#pragma once

#include "record/model/outcome.h"
#include "record/process/tasks.h"
#include "record/unwind/batch.h"
#include "record/unwind/interpreted.h"

/* The parts of the session that a runtime works with. They outlive it. */
struct runtime_host {
	const struct settings *settings;
	const struct origin *origin;
	const struct tasks *tasks;
	struct modules *modules;
	struct sites *sites;
};

/* How batches are offered to name_batch(). */
struct naming_attempt {
	bool tries_all; /* go on past a sample that must wait */
	bool may_wait;
};

struct runtime {
	/* Returns the state for the hooks that take one. It outlives the readers of the sites. */
	void *(*create)(const struct runtime_host *host);
	void (*destroy)(void *state);

	/* Following processes */

	/* Takes in a mapping that is only a message to profilers. Returns whether it was one. */
	bool (*take_map)(void *state, const struct process *process, const struct event *event);
	/* After the address space has taken in a mapping. */
	void (*note_map)(void *state, const struct process *process, const struct module *module,
			 const struct map_event *map);
	/* After a process has been forked or has called exec. parent is NULL for the latter. */
	void (*note_start)(void *state, const struct process *process, const struct process *parent,
			   uint64_t time_ns);
	void (*note_end)(void *state, uint32_t pid);

	/* Unwinding code that call-frame information does not describe */

	/* Before a module's first site. It sets module->runtime to get the four hooks below. */
	void (*inspect_module)(struct module *module);
	/* RULE_NONE leaves the address to the usual rules. */
	struct rule (*rule)(struct module *module, uint64_t addr, bool is_return_addr,
			    struct arena *arena);
	/*
	 * For a rule with has_own_step: turns the frame's registers into its caller's, or says why
	 * the walk ends. The frame is the last in *frames, and a caller that is passed over is
	 * added.
	 */
	bool (*step)(struct sites *sites, struct unwind_frame *frame, site_list *frames,
		     enum stack_end *end);
	/*
	 * Where a walk fails at a rule with a role: adds the callers that can be found in another
	 * way. fp is the last frame's frame pointer. Returns whether they reach a root.
	 */
	bool (*finish_walk)(struct sites *sites, const struct address_space *space,
			    const struct sample_event *sample, uint64_t fp, site_list *frames);
	/* Corrects a stack, from that index on, that frame pointers alone gave, and its end. */
	enum stack_end (*correct_chain)(struct sites *sites, site_list *frames, size_t first,
					enum stack_end end);

	/* Naming samples */

	/* Before a stack of that process and time is unwound. */
	void (*begin_sample)(void *state, const struct process *process, uint64_t time_ns);
	/* After that: may put the calls that an interpreter was running into the stack. */
	void (*add_calls)(void *state, const struct sample_event *sample,
			  struct native_stack stack);
	/* The sample is the batch's last. This may change its frames, or set its "awaits". */
	void (*end_sample)(void *state, struct batch *batch);
	/* Before each round of name_batch(): looks for new names. */
	void (*poll)(void *state);
	/* Names the samples that it set "awaits" of, and clears that. False if some must wait. */
	bool (*name_batch)(void *state, struct batch *batch, struct naming_attempt attempt);
	/* After the last sample: settles for the names that it has, unless more are worth a wait.
	 */
	void (*stop_waiting)(void *state, enum name_wait wait);
	/* Once all samples are named: warns of problems, and adds to the report. */
	void (*conclude)(void *state, uint64_t sample_count, uint64_t last_sample_ns,
			 struct runtime_report *report);
};
