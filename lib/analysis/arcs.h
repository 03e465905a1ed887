/*
 * Estimates stacks from a profile that holds only self weights and caller-callee pairs. A
 * function's weight is shared among its callers in proportion to their arcs, then among theirs, and
 * so on up to a root. Recursion is folded away: no stack holds a function twice.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/vec.h"

/* There is at most one stack for each function that has a self weight, and this many more. */
#define ARCS_EXTRA_STACKS_MAX 20000

/* If the stacks would have more frames than this in all, deep ones are cut, but not below 64. */
#define ARCS_FRAMES_MAX 5000000
#define ARCS_CUT_DEPTH_MIN 64

enum arc_weights {
	/*
	 * What was spent below the arc, in the self weights' unit: sample counts or inclusive
	 * costs. What a function spends beyond what its callers account for is its share as a root.
	 */
	ARCS_HOLD_COSTS,
	/* Numbers of calls, all taken to cost the same. Only what has no caller is a root. */
	ARCS_HOLD_CALLS,
};

struct arc {
	uint32_t caller, callee;
	uint64_t weight;
};

/* Starts zeroed. Functions are small numbers of the user's choice, such as a strtab's ids. */
struct arcs {
	/* Private. */
	VEC(uint64_t) self;
	VEC(struct arc) list;
	uint64_t total;
	bool overflowed;
};

void arcs_deinit(struct arcs *arcs);

/* Repeats add up, and the order of adding does not matter. An arc of weight 0 is ignored. */
void arcs_add_self(struct arcs *arcs, uint32_t function, uint64_t weight);
void arcs_add(struct arcs *arcs, uint32_t caller, uint32_t callee, uint64_t weight);

struct arc_stack {
	const uint32_t *functions; /* outermost first; valid during the call */
	size_t depth;              /* at least 1; above 1, the stack needs MARKER_ESTIMATED */
	uint64_t weight;           /* at least 1 */
	bool truncated;            /* its outer frames were cut, so it needs MARKER_TRUNCATED */
};

/* Returns 0 to go on, or -1 with err set. */
typedef int arc_stack_visitor(void *context, const struct arc_stack *stack, struct error *err);

/*
 * Visits each stack once. The weights of those that end in a function add up to its self weight.
 * Where there are too many paths, light weights follow one caller whole instead of being shared, so
 * they still reach a true root. Fails if the visitor does, or if the self weights overflow 64 bits.
 */
int arcs_build_stacks(const struct arcs *arcs, enum arc_weights kind, arc_stack_visitor *visit,
		      void *context, struct error *err);
