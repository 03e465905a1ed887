#include "record/arch/arm_code.h"

#define LEN 4

enum {
	OP_SUB = 2,
	OP_ADD = 4,
	OP_TST = 8,
	OP_CMN = 11,
	OP_MOV = 13,
};

/* A return that loads the program counter passes the address on as if in the link register. */
static struct flow_step load(struct flow *flow, struct arm_access access, unsigned reg,
			     struct value addr)
{
	bool is_return = access.base == ARM_SP || access.base == ARM_FP;

	if (reg == ARM_PC && !is_return)
		return (struct flow_step){ access.base == ARM_IP ? FLOW_TAIL_CALL : FLOW_TABLE_JUMP,
					   0 };
	flow->path.regs[reg == ARM_PC ? ARM_LR : reg] = flow_load(flow, addr);
	return (struct flow_step){ reg == ARM_PC ? FLOW_RETURN : FLOW_NEXT, access.len };
}

struct flow_step arm_transfer_many(struct flow *flow, struct arm_access access, unsigned regs)
{
	struct value *values = flow->path.regs, base = values[access.base];
	int64_t size = (int64_t)__builtin_popcount(regs) * ARM_WORD;
	struct value addr =
		value_plus(base, (access.is_upwards ? 0 : -size) +
					 (access.is_before == access.is_upwards ? ARM_WORD : 0));
	struct flow_step step = { FLOW_NEXT, access.len };

	for (; regs; regs &= regs - 1, addr = value_plus(addr, ARM_WORD)) {
		if (access.loads)
			step = load(flow, access, __builtin_ctz(regs), addr);
		else
			flow_store(flow, addr, values[__builtin_ctz(regs)]);
	}
	if (access.writes_back)
		values[access.base] = value_plus(base, access.is_upwards ? size : -size);
	return step;
}

struct flow_step arm_transfer(struct flow *flow, struct arm_access access, struct value offset,
			      unsigned first, unsigned second)
{
	struct value *values = flow->path.regs, base = values[access.base];
	struct value moved = value_sum(base, offset, !access.is_upwards);
	struct value addr = access.is_before ? moved : base;
	struct flow_step step = { FLOW_NEXT, access.len };

	if (access.writes_back && access.base != ARM_PC)
		values[access.base] = moved;
	for (unsigned reg = first; reg != NO_REG; reg = second, second = NO_REG) {
		if (access.loads)
			step = load(flow, access, reg, addr);
		else
			flow_store(flow, addr, values[reg]);
		addr = value_plus(addr, ARM_WORD);
	}
	return step;
}

void arm_transfer_vectors(struct flow *flow, uint32_t op)
{
	struct value *base = &flow->path.regs[op >> 16 & 15];

	if ((op & 0x0e200e00) == 0x0c200a00)
		*base = value_plus(*base, (int64_t)(op & 0xff) * (op >> 23 & 1 ? 4 : -4));
}

struct flow_step arm_jump_to(struct flow *flow, unsigned reg)
{
	return (struct flow_step){ reg == ARM_LR ? FLOW_RETURN : FLOW_TAIL_CALL, 0 };
}

static struct arm_access access_of(uint32_t op)
{
	return (struct arm_access){
		.base = op >> 16 & 15,
		.loads = op >> 20 & 1,
		.is_before = op >> 24 & 1,
		.is_upwards = op >> 23 & 1,
		.writes_back = op >> 21 & 1,
		.len = LEN,
	};
}

static struct flow_step forget(struct flow *flow, unsigned reg)
{
	flow->path.regs[reg] = UNKNOWN_VALUE;
	return (struct flow_step){ FLOW_NEXT, LEN };
}

static struct flow_step execute_single(struct flow *flow, uint32_t op)
{
	struct arm_access access = access_of(op);
	struct value offset = op >> 25 & 1 ? UNKNOWN_VALUE : value_number(op & 0xfff);
	bool is_byte = op >> 22 & 1;

	access.writes_back |= !access.is_before;

	struct flow_step step =
		arm_transfer(flow, access, offset, is_byte ? NO_REG : op >> 12 & 15, NO_REG);
	return is_byte && access.loads ? forget(flow, op >> 12 & 15) : step;
}

/* Halves, signed bytes and pairs. */
static struct flow_step execute_extra(struct flow *flow, uint32_t op)
{
	struct arm_access access = access_of(op);
	struct value offset =
		op >> 22 & 1 ? value_number((op >> 4 & 0xf0) | (op & 15)) : UNKNOWN_VALUE;
	bool is_pair = !access.loads && (op & 0x40);
	unsigned reg = op >> 12 & 15;

	access.writes_back |= !access.is_before;
	if (!is_pair) {
		struct flow_step step = arm_transfer(flow, access, offset, NO_REG, NO_REG);

		return access.loads ? forget(flow, reg) : step;
	}
	access.loads = !(op & 0x20);
	return arm_transfer(flow, access, offset, reg, reg | 1);
}

static struct value second_operand(const struct flow *flow, uint32_t op)
{
	unsigned turn = op >> 7 & 30;
	uint32_t bits = op & 0xff;

	if (op >> 25 & 1)
		return value_number((int32_t)(bits >> turn | bits << (-turn & 31)));
	return op & 0xff0 ? UNKNOWN_VALUE : flow->path.regs[op & 15];
}

static struct flow_step execute_arithmetic(struct flow *flow, uint32_t op)
{
	struct value *regs = flow->path.regs, second = second_operand(flow, op);
	unsigned operation = op >> 21 & 15, result = op >> 12 & 15;

	if ((op & 0x0ff00000) == 0x03000000) /* movw */
		regs[result] = value_number((op >> 4 & 0xf000) | (op & 0xfff));
	else if (operation >= OP_TST && operation <= OP_CMN)
		return op >> 20 & 1 ? (struct flow_step){ FLOW_NEXT, LEN } : forget(flow, result);
	/* A jump into the code that follows, whose first place stands for all. */
	else if (result == ARM_PC && operation == OP_ADD && (op >> 16 & 15) == ARM_PC)
		return (struct flow_step){ FLOW_NEXT, 2 * LEN };
	else if (result == ARM_PC)
		return (op & 0x0ffffff0) == 0x01a0f000 ? arm_jump_to(flow, op & 15)
						       : (struct flow_step){ FLOW_TABLE_JUMP, 0 };
	else if (operation == OP_ADD || operation == OP_SUB)
		regs[result] = value_sum(regs[op >> 16 & 15], second, operation == OP_SUB);
	else
		regs[result] = operation == OP_MOV ? second : UNKNOWN_VALUE;
	return (struct flow_step){ FLOW_NEXT, LEN };
}

struct flow_step arm_execute(struct flow *flow, struct str code)
{
	uint32_t op = code_word(code, 0, flow->path.form);
	struct flow_step next = { FLOW_NEXT, LEN };

	if (!op || (op & 0xfff000f0) == 0xe7f000f0 || (op & 0xfff000f0) == 0xe1200070)
		return (struct flow_step){ FLOW_STOP, 0 };
	if (!flow_assume(flow, op >> 28))
		return next;
	if (arm_is_call(op))
		return (struct flow_step){ FLOW_CALL, LEN };
	if (op >> 28 == 15)
		return next;
	if (arm_links_next(op))
		return (struct flow_step){ FLOW_CALL, 2 * LEN };
	if ((op & 0x0f000000) == 0x0a000000)
		return (struct flow_step){ FLOW_JUMP, (sign_extend(op, 24) + 2) * LEN };
	if ((op & 0x0ffffff0) == 0x012fff10)
		return arm_jump_to(flow, op & 15);
	if ((op & 0x0f000000) == 0x0f000000)
		return (struct flow_step){ FLOW_SYSTEM_CALL, LEN };
	if ((op & 0x0e000000) == 0x08000000)
		return arm_transfer_many(flow, access_of(op), op & 0xffff);
	if ((op & 0x0e000010) == 0x06000010) /* media instructions */
		return forget(flow, op >> (op >> 24 & 1 && !(op >> 23 & 1) ? 16 : 12) & 15);
	if ((op & 0x0c000000) == 0x04000000)
		return execute_single(flow, op);
	if ((op & 0x0e0000f0) == 0x00000090) /* products, and exclusive access */
		return forget(flow, op >> (op >> 24 & 1 ? 12 : 16) & 15);
	if ((op & 0x0e000090) == 0x00000090)
		return execute_extra(flow, op);
	if ((op & 0x0c000000) == 0)
		return execute_arithmetic(flow, op);
	arm_transfer_vectors(flow, op);
	return next;
}
