/* Runs code along all its paths from one place, and each instruction once. */
#pragma once

#include "lib/base/intmap.h"
#include "record/arch/flow.h"

static inline struct value value_of(int kind, unsigned reg, int64_t offset)
{
	return offset == (int32_t)offset ? (struct value){ kind, (uint8_t)reg, (int32_t)offset }
					 : UNKNOWN_VALUE;
}

static inline bool is_same(struct value a, struct value b)
{
	return a.kind == b.kind && a.reg == b.reg && a.offset == b.offset;
}

static inline bool is_initial(struct value value, unsigned reg)
{
	return is_same(value, value_of(VALUE_REGISTER, reg, 0));
}

static inline bool is_based_on(struct value value, unsigned reg)
{
	return value.kind == VALUE_REGISTER && value.reg == reg;
}

struct flow_visit {
	struct value sp, frame_regs[2];
};

struct flow_run {
	struct flow flow;
	size_t start;
	uint64_t varying_regs; /* which differ between two paths to one place */

	/* For the caller's notes. */
	bool loses_stack_pointer;
	int32_t pops; /* of its caller's stack, as only mcount does */

	/* Private. */
	struct intmap visited;
	VEC(struct flow_visit) visits;
	size_t steps;
};

/* The start is an offset in the code around the address. */
void flow_run_init(struct flow_run *run, const struct arch *arch, const struct code_view *code,
		   size_t start);
void flow_run_deinit(struct flow_run *run);

/* Runs the path's next instruction, if it has one that no other path has run. */
struct flow_step flow_advance(struct flow_run *run);

/* Takes up another path if that step ended this one. False when none is left, or no time. */
bool flow_go_on(struct flow_run *run, struct flow_step last);

/* As a call does. */
void flow_spoil_registers(struct flow *flow);
