/* The instructions of 32-bit ARM, as far as they move the stack or the flow of control. */
#pragma once

#include "record/arch/flow.h"

enum {
	ARM_THUMB_FP = 7,
	ARM_FP = 11,
	ARM_IP = 12,
	ARM_SP = 13,
	ARM_LR = 14,
	ARM_PC = 15,
	ARM_REG_COUNT
};

#define ARM_WORD 4

struct flow_step arm_execute(struct flow *flow, struct str code);
struct flow_step thumb_execute(struct flow *flow, struct str code);

/* blx to a label, bl, and blx to a register */
static inline bool arm_is_call(uint32_t op)
{
	return (op & 0xfe000000) == 0xfa000000 || (op & 0x0f000000) == 0x0b000000 ||
	       (op & 0x0ffffff0) == 0x012fff30;
}

/* Before ARMv5, "mov lr, pc" made a call of the jump that follows it. */
static inline bool arm_links_next(uint32_t op)
{
	return (op & 0x0fffffff) == 0x01a0e00f;
}

static inline bool thumb_is_wide(unsigned first_half)
{
	return first_half >= 0xe800;
}

/* Of a wide b, bl or blx, from the instruction after it. */
int64_t thumb_branch_distance(uint32_t op);

/* What the two sets share. Each gives the step for an instruction of that length. */

struct arm_access {
	unsigned base;
	bool loads, is_before, is_upwards, writes_back;
	int64_t len;
};

struct flow_step arm_transfer_many(struct flow *flow, struct arm_access access, unsigned regs);

/* One word, or with a second register two. With NO_REG for the first, only the base changes. */
struct flow_step arm_transfer(struct flow *flow, struct arm_access access, struct value offset,
			      unsigned first, unsigned second);

/* vpush, vpop and their like, whose lower 28 bits are the same in both sets. */
void arm_transfer_vectors(struct flow *flow, uint32_t op);

struct flow_step arm_jump_to(struct flow *flow, unsigned reg);
