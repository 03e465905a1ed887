#include "record/cfi/expression.h"

#include <dwarf.h>

#include "lib/base/vec.h"

#define DEPTH_MAX 64
/* Branches can loop. */
#define STEPS_MAX 1000
#define BRANCH_LEN 3

struct expression {
	size_t count;
	Dwarf_Op ops[];
};

struct machine {
	const struct registers *regs;
	struct stack_copy *stack;
	uint64_t cfa;
	uint64_t values[DEPTH_MAX];
	size_t depth;
	bool failed;
};

const struct expression *expression_copy(struct arena *arena, const Dwarf_Op *ops, size_t count)
{
	struct expression *copy = arena_alloc(arena, sizeof(*copy) + count * sizeof(*ops));

	copy->count = count;
	memcpy(copy->ops, ops, count * sizeof(*ops));
	return copy;
}

/* Operations that evaluating would refuse are taken to have no operands. */
static void read_operands(struct cursor *cur, Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_const1u:
	case DW_OP_deref_size:
	case DW_OP_pick:
		op->number = cursor_u8(cur);
		break;
	case DW_OP_const1s:
		op->number = (uint64_t)(int8_t)cursor_u8(cur);
		break;
	case DW_OP_const2u:
		op->number = cursor_u16(cur);
		break;
	case DW_OP_const2s:
	case DW_OP_skip:
	case DW_OP_bra:
		op->number = (uint64_t)(int16_t)cursor_u16(cur);
		break;
	case DW_OP_const4u:
		op->number = cursor_u32(cur);
		break;
	case DW_OP_const4s:
		op->number = (uint64_t)(int32_t)cursor_u32(cur);
		break;
	case DW_OP_const8u:
	case DW_OP_const8s:
		op->number = cursor_u64(cur);
		break;
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_regx:
	case DW_OP_bregx:
		op->number = cursor_uleb128(cur);
		op->number2 = op->atom == DW_OP_bregx ? (uint64_t)cursor_sleb128(cur) : 0;
		break;
	case DW_OP_consts:
	case DW_OP_breg0 ... DW_OP_breg31:
		op->number = (uint64_t)cursor_sleb128(cur);
		break;
	default:
		break;
	}
}

const struct expression *expression_parse(struct arena *arena, struct cursor cur,
					  bool is_for_register, bool gives_value)
{
	size_t len = cur.rest.len;
	VEC(Dwarf_Op) ops = { 0 };

	if (!len || len > STEPS_MAX)
		return NULL;
	if (is_for_register)
		vec_push(&ops, (Dwarf_Op){ .atom = DW_OP_call_frame_cfa, .offset = UINT64_MAX });
	while (cur.rest.len && !cur.failed) {
		Dwarf_Op op = { .offset = len - cur.rest.len };

		op.atom = cursor_u8(&cur);
		read_operands(&cur, &op);
		vec_push(&ops, op);
	}
	if (gives_value)
		vec_push(&ops, (Dwarf_Op){ .atom = DW_OP_stack_value, .offset = len });

	const struct expression *expression =
		cur.failed ? NULL : expression_copy(arena, ops.items, ops.count);
	vec_deinit(&ops);
	return expression;
}

bool expression_gives_value(const struct expression *expression)
{
	uint8_t last = expression->ops[expression->count - 1].atom;

	return last == DW_OP_stack_value || last == DW_OP_regx ||
	       (last >= DW_OP_reg0 && last <= DW_OP_reg31);
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < DEPTH_MAX)
		machine->values[machine->depth++] = value;
	else
		machine->failed = true;
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
	if (below_top < machine->depth)
		return machine->values[machine->depth - 1 - below_top];
	machine->failed = true;
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return value;
}

static void push_register(struct machine *machine, uint64_t reg, uint64_t offset)
{
	if (reg < REGS_MAX && registers_has(machine->regs, (unsigned)reg))
		push(machine, machine->regs->values[reg] + offset);
	else
		machine->failed = true;
}

static void dereference(struct machine *machine, uint64_t size)
{
	uint64_t word = 0;

	machine->failed |= !stack_read(machine->stack, pop(machine), &word);
	push(machine, size < sizeof(word) ? word & (((uint64_t)1 << size * 8) - 1) : word);
}

/* Moves the top value under the next few. */
static void sink_top(struct machine *machine, size_t places)
{
	uint64_t top = peek(machine, 0);

	peek(machine, places);
	if (machine->failed)
		return;

	uint64_t *bottom = &machine->values[machine->depth - 1 - places];
	memmove(bottom + 1, bottom, places * sizeof(*bottom));
	*bottom = top;
}

static uint64_t combine(struct machine *machine, uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	default:
		machine->failed = true;
		return 0;
	}
}

static void execute(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t top;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_reg0 ... DW_OP_reg31:
		push_register(machine, op->atom - DW_OP_reg0, 0);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_regx:
	case DW_OP_bregx:
		push_register(machine, op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
		break;
	case DW_OP_call_frame_cfa:
		push(machine, machine->cfa);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_neg:
	case DW_OP_not:
		push(machine, ~pop(machine) + (op->atom == DW_OP_neg));
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(machine, op->atom == DW_OP_deref ? sizeof(uint64_t) : op->number);
		break;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(machine,
		     peek(machine, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink_top(machine, op->atom == DW_OP_swap ? 1 : 2);
		break;
	case DW_OP_nop:
	case DW_OP_stack_value:
		break;
	default:
		top = pop(machine);
		push(machine, combine(machine, op->atom, pop(machine), top));
	}
}

/* The index of the operation that a branch leads to; the count, if it leads to the end. */
static size_t branch_target(const struct expression *expression, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_LEN + (uint64_t)(int16_t)branch->number;
	size_t index = 0;

	while (index < expression->count && expression->ops[index].offset != offset)
		index++;
	return index;
}

bool expression_evaluate(const struct expression *expression, const struct registers *regs,
			 struct stack_copy *stack, uint64_t cfa, uint64_t *ret)
{
	struct machine machine = { .regs = regs, .stack = stack, .cfa = cfa };
	size_t next = 0;

	for (int steps = 0; next < expression->count && !machine.failed; steps++) {
		const Dwarf_Op *op = &expression->ops[next++];

		if (steps == STEPS_MAX)
			return false;
		if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			execute(&machine, op);
		else if (op->atom == DW_OP_skip || pop(&machine))
			next = branch_target(expression, op);
	}
	*ret = pop(&machine);
	return !machine.failed;
}
