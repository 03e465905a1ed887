#include "record/arch/arm_code.h"

#define NARROW 2
#define WIDE 4
/* The program counter reads as this far beyond the instruction. */
#define PC_LEAD 4

enum {
	OP_ORR = 2,
	OP_ADD = 8,
	OP_SUB = 13,
};

static const struct flow_step next_narrow = { FLOW_NEXT, NARROW }, next_wide = { FLOW_NEXT, WIDE };

static struct flow_step execute_exchange(struct flow *flow, unsigned op)
{
	unsigned reg = op >> 3 & 15;
	unsigned before = code_half(flow->code->around, flow->path.at - NARROW, flow->path.form);

	if (op & 0x80)
		return (struct flow_step){ FLOW_CALL, NARROW };
	/* As before a PLT stub. */
	if (reg == ARM_PC) {
		flow->path.form &= ~CODE_THUMB;
		return (struct flow_step){ FLOW_NEXT, PC_LEAD };
	}
	/* A switch adds the entry to its table's address. */
	if ((before & 0xff87) == (0x4400 | (reg & 8) << 4 | (reg & 7)) && reg != ARM_LR)
		return (struct flow_step){ FLOW_TABLE_JUMP, 0 };
	return arm_jump_to(flow, reg);
}

static struct flow_step execute_high_registers(struct flow *flow, unsigned op)
{
	unsigned result = (op >> 4 & 8) | (op & 7), source = op >> 3 & 15, operation = op >> 8 & 3;
	struct value *regs = flow->path.regs;

	if (operation == 3)
		return execute_exchange(flow, op);
	if (operation == 1)
		return next_narrow;
	if (result == ARM_PC)
		return (struct flow_step){ source == ARM_LR ? FLOW_RETURN : FLOW_TABLE_JUMP, 0 };
	regs[result] = operation ? regs[source] : value_sum(regs[result], regs[source], false);
	return next_narrow;
}

static struct flow_step execute_miscellaneous(struct flow *flow, unsigned op)
{
	struct value *regs = flow->path.regs;
	bool pops = op >> 11 & 1;

	if ((op & 0xf600) == 0xb400)
		return arm_transfer_many(
			flow, (struct arm_access){ ARM_SP, pops, !pops, pops, true, NARROW },
			(op & 0xff) | (op >> 8 & 1) << (pops ? ARM_PC : ARM_LR));
	if ((op & 0xff00) == 0xbe00)
		return (struct flow_step){ FLOW_STOP, 0 };
	if ((op & 0xff00) == 0xb000)
		regs[ARM_SP] = value_sum(regs[ARM_SP], value_number((op & 0x7f) << 2), op & 0x80);
	else if ((op & 0xf500) == 0xb100)
		flow_fork(flow, PC_LEAD + ((op >> 3 & 0x40) | (op >> 2 & 0x3e)));
	else if ((op & 0xff00) == 0xbf00 && (op & 15))
		flow->path.if_then = (uint8_t)op;
	else if ((op & 0xf700) == 0xb200)
		regs[op & 7] = UNKNOWN_VALUE;
	return next_narrow;
}

static void execute_low_registers(struct flow *flow, unsigned op)
{
	struct value *regs = flow->path.regs, *upper = &regs[op >> 8 & 7];
	unsigned group = op >> 11, test = op >> 6 & 15;

	if ((op & 0xfc00) == 0x1c00)
		regs[op & 7] = value_sum(regs[op >> 3 & 7], value_number(op >> 6 & 7), op & 0x200);
	else if (group == 4)
		*upper = value_number(op & 0xff);
	else if (group == 6 || group == 7)
		*upper = value_sum(*upper, value_number(op & 0xff), group == 7);
	else if (group == 21)
		*upper = value_plus(regs[ARM_SP], (op & 0xff) << 2);
	else if (group == 9 || group == 20)
		*upper = UNKNOWN_VALUE;
	else if (group < 4 || (group == 8 && test != 8 && test != 10 && test != 11) ||
		 (op >= 0x5600 && op < 0x6000) || (op >= 0x6000 && op < 0x9000 && (group & 1)))
		regs[op & 7] = UNKNOWN_VALUE;
}

static struct flow_step execute_narrow(struct flow *flow, unsigned op)
{
	bool loads = op >> 11 & 1;

	if ((op & 0xfc00) == 0x4400)
		return execute_high_registers(flow, op);
	if (op >> 12 == 9)
		return arm_transfer(flow,
				    (struct arm_access){ ARM_SP, loads, true, true, false, NARROW },
				    value_number((op & 0xff) << 2), op >> 8 & 7, NO_REG);
	if (op >> 12 == 11)
		return execute_miscellaneous(flow, op);
	if (op >> 12 == 12)
		return arm_transfer_many(flow,
					 (struct arm_access){ op >> 8 & 7, loads, false, true,
							      !(op >> (op >> 8 & 7) & 1), NARROW },
					 op & 0xff);
	if (op >> 9 == 0x6f)
		return (struct flow_step){ op & 0x100 ? FLOW_SYSTEM_CALL : FLOW_STOP, NARROW };
	if (op >> 12 == 14)
		return (struct flow_step){ FLOW_JUMP, PC_LEAD + sign_extend(op, 11) * NARROW };
	if (op >> 12 == 13)
		flow_fork(flow, PC_LEAD + sign_extend(op, 8) * NARROW);
	else
		execute_low_registers(flow, op);
	return next_narrow;
}

int64_t thumb_branch_distance(uint32_t op)
{
	uint32_t sign = op >> 26 & 1, j1 = op >> 13 & 1, j2 = op >> 11 & 1;

	return sign_extend(sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
				   (op >> 16 & 0x3ff) << 12 | (op & 0x7ff) << 1,
			   25);
}

/* In wide instructions, the first half is the upper one of op. */
static struct flow_step execute_branch(struct flow *flow, uint32_t op)
{
	uint32_t sign = op >> 26 & 1, j1 = op >> 13 & 1, j2 = op >> 11 & 1, low = (op & 0x7ff) << 1;

	if (op & 0x4000)
		return (struct flow_step){ FLOW_CALL, WIDE };
	if (op & 0x1000)
		return (struct flow_step){ FLOW_JUMP, PC_LEAD + thumb_branch_distance(op) };
	if ((op & 0xfff0f000) == 0xf7f0a000)
		return (struct flow_step){ FLOW_STOP, 0 };
	if ((op >> 22 & 15) < FLOW_ALWAYS)
		flow_fork(flow, PC_LEAD + sign_extend(sign << 20 | j2 << 19 | j1 << 18 |
							      (op >> 16 & 0x3f) << 12 | low,
						      21));
	return next_wide;
}

static uint32_t immediate_of(uint32_t op)
{
	return (op >> 15 & 0x800) | (op >> 4 & 0x700) | (op & 0xff);
}

/* The forms that repeat a byte are never sizes of frames. */
static struct value expanded_immediate(uint32_t op)
{
	uint32_t bits = immediate_of(op), turn = bits >> 7, byte = 0x80 | (bits & 0x7f);

	if (bits < 0x400)
		return bits < 0x100 ? value_number(bits) : UNKNOWN_VALUE;
	return value_number((int32_t)(byte >> turn | byte << (32 - turn)));
}

static void execute_arithmetic(struct flow *flow, uint32_t op, struct value second)
{
	unsigned operation = op >> 21 & 15, first = op >> 16 & 15;
	struct value *regs = flow->path.regs, *result = &regs[op >> 8 & 15];

	if (operation == OP_ADD || operation == OP_SUB)
		*result = value_sum(regs[first], second, operation == OP_SUB);
	else
		*result = operation == OP_ORR && first == ARM_PC ? second : UNKNOWN_VALUE;
}

static void execute_plain_immediate(struct flow *flow, uint32_t op)
{
	unsigned operation = op >> 20 & 31, first = op >> 16 & 15;
	struct value *regs = flow->path.regs, *result = &regs[op >> 8 & 15];

	if (operation == 0 || operation == 10)
		*result = value_sum(regs[first], value_number(immediate_of(op)), operation);
	else
		*result = operation == 4 ? value_number(first << 12 | immediate_of(op))
					 : UNKNOWN_VALUE;
}

static struct flow_step execute_single(struct flow *flow, uint32_t op)
{
	struct arm_access access = { op >> 16 & 15, op >> 20 & 1, true, true, false, WIDE };
	struct value offset = UNKNOWN_VALUE;
	unsigned reg = op >> 12 & 15;

	if (op >> 23 & 1 || access.base == ARM_PC) {
		offset = value_number(op & 0xfff);
	} else if (op & 0x800) {
		offset = value_number(op & 0xff);
		access.is_before = op >> 10 & 1;
		access.is_upwards = op >> 9 & 1;
		access.writes_back = op >> 8 & 1;
	}
	if ((op & 0x01600000) == 0x00400000)
		return arm_transfer(flow, access, offset, reg, NO_REG);
	arm_transfer(flow, access, offset, NO_REG, NO_REG);
	if (access.loads)
		flow->path.regs[reg] = UNKNOWN_VALUE;
	return next_wide;
}

static struct flow_step execute_multiple(struct flow *flow, uint32_t op)
{
	struct arm_access access = { op >> 16 & 15, op >> 20 & 1, op >> 24 & 1,
				     op >> 23 & 1,  op >> 21 & 1, WIDE };

	if (!(op >> 22 & 1))
		return arm_transfer_many(flow, access, op & 0xffff);
	if (access.is_before || access.writes_back)
		return arm_transfer(flow, access, value_number((op & 0xff) << 2), op >> 12 & 15,
				    op >> 8 & 15);
	if ((op & 0xfff0ffe0) == 0xe8d0f000) /* tbb and tbh */
		return (struct flow_step){ FLOW_TABLE_JUMP, 0 };
	if (access.loads)
		flow->path.regs[op >> 12 & 15] = UNKNOWN_VALUE;
	return next_wide;
}

static struct flow_step execute_wide(struct flow *flow, uint32_t op)
{
	struct value *regs = flow->path.regs;

	if ((op & 0xf8008000) == 0xf0008000)
		return execute_branch(flow, op);
	if (op >> 25 == 0x74)
		return execute_multiple(flow, op);
	/* Those with the signed bit that load nothing are NEON's. */
	if (op >> 25 == 0x7c && (op & 0x01100000) != 0x01000000)
		return execute_single(flow, op);
	if (op >> 25 == 0x75)
		execute_arithmetic(flow, op, op & 0x70f0 ? UNKNOWN_VALUE : regs[op & 15]);
	else if ((op & 0xfa000000) == 0xf0000000)
		execute_arithmetic(flow, op, expanded_immediate(op));
	else if ((op & 0xfa000000) == 0xf2000000)
		execute_plain_immediate(flow, op);
	else if (op >> 25 == 0x7d)
		regs[op >> 8 & 15] = UNKNOWN_VALUE;
	else if (op >> 25 == 0x76)
		arm_transfer_vectors(flow, op);
	return next_wide;
}

struct flow_step thumb_execute(struct flow *flow, struct str code)
{
	struct flow_path *path = &flow->path;
	unsigned first = code_half(code, 0, path->form), state = path->if_then;
	bool is_wide = thumb_is_wide(first);

	if (!first || code.len < (is_wide ? WIDE : NARROW))
		return (struct flow_step){ FLOW_STOP, 0 };

	bool runs = flow_assume(flow, state ? state >> 4 : FLOW_ALWAYS);
	path->if_then = state & 7 ? (uint8_t)((state & 0xe0) | (state << 1 & 0x1f)) : 0;
	if (!runs)
		return is_wide ? next_wide : next_narrow;
	return is_wide ? execute_wide(flow,
				      (uint32_t)first << 16 | code_half(code, NARROW, path->form))
		       : execute_narrow(flow, first);
}
