/*
 * A profile's stacks in the order of drawing, each told as a change to the one before. Every frame
 * that a step adds is one box of the graph, whether it is a merged tree or a flame chart.
 */
#pragma once

#include "lib/profile/profile.h"

struct outline_step {
	uint32_t drop, add; /* numbers of frames, at the leaf's end */
	const struct stack *stack;
};

/* It points into the profile, which must not change while it lives. */
struct outline {
	VEC(struct outline_step) steps;
	VEC(uint32_t) frames;  /* what the steps add, in turn, as indexes into names */
	VEC(struct str) names; /* in order of first use */
};

/*
 * A profile in time order keeps that order. Otherwise the walk is depth first, a frame's own stack
 * follows its callees, and siblings go by name; or, given profile_totals(), heaviest first.
 */
void outline_init(struct outline *outline, const struct profile *profile,
		  const struct weight *totals);
void outline_deinit(struct outline *outline);
