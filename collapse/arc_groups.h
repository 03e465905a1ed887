/*
 * For formats that hold totals and caller-callee pairs. Each program, event, thread and CPU is a
 * group with a call graph of its own, so that no stack joins the arcs of two.
 */
#pragma once

#include "collapse/import.h"
#include "lib/analysis/arcs.h"

/* Starts zeroed. Functions are numbers of the reader's choice. */
struct arc_groups {
	/* Private. */
	struct strtab keys, texts;
	VEC(struct arc_group) list;
	struct intmap members; /* from a group and a function, to its number within the group */
};

void arc_groups_deinit(struct arc_groups *groups);

/* The number of the group with the sample's comm, event, ids and CPU. Keeps no pointer into it. */
uint32_t arc_groups_find(struct arc_groups *groups, const struct sample *sample);

const struct sample *arc_groups_sample(const struct arc_groups *groups, uint32_t group);

void arc_groups_add_self(struct arc_groups *groups, uint32_t group, uint32_t function,
			 uint64_t weight);
void arc_groups_add_arc(struct arc_groups *groups, uint32_t group, uint32_t caller, uint32_t callee,
			uint64_t cost);

static inline uint32_t arc_groups_count(const struct arc_groups *groups)
{
	return (uint32_t)groups->list.count;
}

/* Fills sink->frames for a stack, markers included. Returns 0 or -1. */
typedef int stack_namer(void *context, const struct arc_stack *stack, struct error *err);

/* Estimates a group's stacks and gives them to the sink. */
int arc_groups_flush(const struct arc_groups *groups, uint32_t group, struct sink *sink,
		     stack_namer *name_stack, void *context, struct error *err);

/* Puts markers outside the frames in sink->frames. One function alone is no estimate. */
void mark_stack(struct sink *sink, bool estimated, bool truncated);

/* Gives the sink the stack in sink->frames. Its weight counts samples, unless sum.unit says not. */
int put_stack(struct sink *sink, struct sample sample, uint64_t weight, struct error *err);
