/* Who calls whom in a profile, and at what cost. */
#pragma once

#include "lib/analysis/costs.h"

struct call {
	uint32_t caller, callee; /* groups */
	/* The part of the callee's cost whose stacks hold this call. Recursion counts once. */
	struct cost cost;
	/* The part of that total in which frames that were left out stand between the two. */
	struct weight indirect;
};

typedef VEC(struct call) call_list;

/*
 * Fills an empty list with the calls between the groups for which is_kept holds, or all if it is
 * NULL, in no particular order. No call leads across [truncated], where the callers are not known.
 */
void calls_find(call_list *calls, const struct costs *costs, const bool *is_kept);
