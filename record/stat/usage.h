/* What the kernel's own accounts say that a target has used. They need no perf events. */
#pragma once

#include "lib/base/intmap.h"
#include "record/target/target.h"

enum usage_figure {
	USAGE_USER_NS,
	USAGE_SYSTEM_NS,
	USAGE_FAULTS,
	USAGE_SWITCHES,
	USAGE_FIGURE_COUNT,
};

/* Starts zeroed, but for the first three. The first two outlive it. */
struct usage {
	const struct target *target;
	const struct child *child;
	bool wants_switches; /* which means reading every thread */

	uint64_t figures[USAGE_FIGURE_COUNT]; /* since usage_start() */
	/* If not, it lacks child processes, and what ended tasks did since they were last seen. */
	bool is_complete;

	/* Private: each task's figures when it was last seen. */
	bool is_from_exec, is_started;
	struct intmap index_of;
	VEC(uint64_t) last_seen;
	uint64_t before_exec[USAGE_FIGURE_COUNT];
};

/* The accounts are not kept by CPU for a task, and keep only times by CPU for the machine. */
bool usage_has(const struct usage *usage, enum usage_figure figure);

void usage_start(struct usage *usage, bool is_from_exec);
/* Call it now and then, since a task's accounts end with it; and at the end. */
void usage_update(struct usage *usage);
void usage_deinit(struct usage *usage);
