/* The default unwinder, which applies the rule that each site keeps. */
#include "record/cfi/expression.h"
#include "record/unwind/unwind.h"

static bool find_cfa(struct unwind_frame *frame, const struct rule *rule, uint64_t *ret)
{
	if (rule->cfa_expression)
		return expression_evaluate(rule->cfa_expression, &frame->regs, &frame->stack, 0,
					   ret);
	*ret = frame->regs.values[rule->cfa_reg] + (uint64_t)(int64_t)rule->cfa_offset;
	return registers_has(&frame->regs, rule->cfa_reg);
}

static inline void restore(struct unwind_frame *frame, uint8_t reg, uint64_t slot_addr)
{
	uint64_t value;

	/* A slot below the copy has been popped in an epilogue, so the register holds its value. */
	if (stack_read(&frame->stack, slot_addr, &value))
		registers_set(&frame->regs, reg, value);
	else if (slot_addr >= frame->stack.start_addr)
		registers_forget(&frame->regs, reg);
}

/* Most of a walk is spent here, nearly always on this machine's own words within the copy. */
static inline void restore_saved(struct unwind_frame *frame, const struct rule *rule, uint64_t cfa)
{
	const struct stack_copy *stack = &frame->stack;
	const char *bytes = stack->bytes.ptr;
	bool is_plain = !(stack->is_32_bit | stack->swap) && stack->bytes.len >= sizeof(uint64_t);
	uint64_t offset_end = is_plain ? stack->bytes.len - sizeof(uint64_t) + 1 : 0;
	uint64_t cfa_in_copy = cfa - stack->start_addr, value;

	for (size_t i = 0, count = rule->saved_count; i < count; i++) {
		const struct saved_register *saved = &rule->saved[i];
		uint64_t offset = cfa_in_copy + (uint64_t)(int64_t)saved->cfa_offset;

		if (__builtin_expect(offset < offset_end, true)) {
			memcpy(&value, bytes + offset, sizeof(value));
			registers_set(&frame->regs, saved->reg, value);
		} else {
			restore(frame, saved->reg, stack->start_addr + offset);
		}
	}
}

static void restore_computed(struct unwind_frame *frame, const struct rule *rule,
			     const struct registers *callee, uint64_t cfa)
{
	for (size_t i = 0; i < rule->computed_count; i++) {
		const struct computed_register *computed = &rule->computed[i];
		uint64_t result;

		if (!computed->expression && registers_has(callee, computed->source))
			registers_set(&frame->regs, computed->reg,
				      callee->values[computed->source]);
		else if (!computed->expression || !expression_evaluate(computed->expression, callee,
								       &frame->stack, cfa, &result))
			registers_forget(&frame->regs, computed->reg);
		else if (expression_gives_value(computed->expression))
			registers_set(&frame->regs, computed->reg, result);
		else
			restore(frame, computed->reg, result);
	}
}

static bool step(void *state, struct unwind_frame *frame)
{
	const struct rule *rule = &frame->site->rule;
	const struct arch *arch = frame->arch;
	struct registers callee;
	uint64_t cfa;

	if (!find_cfa(frame, rule, &cfa))
		return false;
	if (rule->computed_count)
		callee = frame->regs;

	frame->regs.known &= arch->callee_saved;
	/* Code without tables does not say where it keeps its caller's registers. */
	if (rule->kind == RULE_FRAME_POINTER)
		frame->regs.known = 0;
	registers_set(&frame->regs, arch->sp_reg, cfa);
	restore_saved(frame, rule, cfa);
	if (rule->computed_count)
		restore_computed(frame, rule, &callee, cfa);
	return true;
}

const struct unwinder unwinder_rules = { .name = "rules", .step = step };
