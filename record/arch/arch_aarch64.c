#include "record/arch/arch.h"

#include <elf.h>

#include "record/arch/flow.h"
#include "record/arch/flow_rule.h"
#include "record/arch/rule_builder.h"

enum {
	IP0 = 16,
	IP1 = 17,
	FP = 29,
	LR = 30,
	SP = 31, /* in most instructions, the number of the zero register */
	PC = 32,
	REG_COUNT
};

#define WORD 8
#define LEN 4

#define SVC 0xd4000001
#define MOV_SIGRETURN_TO_X8 0xd2801168
/* Past the siginfo_t, the start of the ucontext_t, and the fault's address. */
#define SIGNAL_REGS_OFFSET 312
#define PROLOGUE_LEN_MAX (12 * LEN)

static bool is_call(uint32_t op)
{
	/* bl, and blr with or without authentication */
	return (op & 0xfc000000) == 0x94000000 || (op & 0xfefff000) == 0xd63f0000;
}

/* Instructions are little-endian even where data is not. */
static uint32_t op_at(struct str code, size_t at)
{
	return code_word(code, at, 0);
}

static bool ends_with_call(struct str code, unsigned form)
{
	return is_call(op_at(code, code.len - LEN));
}

static size_t system_call_len(struct str code, unsigned form)
{
	return op_at(code, code.len - LEN) == SVC ? LEN : 0;
}

static struct rule signal_rule(const struct code_view *code)
{
	struct rule_builder builder = { .rule = { RULE_KNOWN_CODE, .is_signal_frame = true,
						  .cfa_reg = SP } };
	size_t at = code->at - (op_at(code->around, code->at) == SVC ? LEN : 0);

	if (op_at(code->around, at) != MOV_SIGRETURN_TO_X8 || op_at(code->around, at + LEN) != SVC)
		return (struct rule){ .kind = RULE_NONE };
	rule_builder_saved_run(&builder, REG_COUNT, SIGNAL_REGS_OFFSET, WORD);
	return rule_builder_finish(&builder, code->arena);
}

static void transfer(struct flow *flow, bool loads, bool is_word, unsigned reg, struct value addr)
{
	struct value *regs = flow->path.regs;

	if (loads && reg != SP)
		regs[reg] = is_word ? flow_load(flow, addr) : UNKNOWN_VALUE;
	else if (!loads)
		flow_store(flow, addr, is_word && reg != SP ? regs[reg] : UNKNOWN_VALUE);
}

/* The address of a load or store. Modes 1 (post-index) and 3 (pre-index) move the base. */
static struct value indexed_address(struct flow *flow, uint32_t op, unsigned mode, int64_t offset)
{
	struct value *base = &flow->path.regs[op >> 5 & 31];
	struct value addr = value_plus(*base, mode == 1 ? 0 : offset);

	if (mode & 1)
		*base = value_plus(*base, offset);
	return addr;
}

static void execute_transfer(struct flow *flow, uint32_t op)
{
	bool is_vector = op >> 26 & 1, loads = op >> 22 & 1;
	unsigned size = op >> 30;
	struct value addr;

	if ((op & 0x3a000000) == 0x28000000) {
		int scale = is_vector ? 4 << size : size == 2 ? WORD : 4;

		addr = indexed_address(flow, op, op >> 23 & 3, sign_extend(op >> 15, 7) * scale);
		if (!is_vector) {
			transfer(flow, loads, size == 2, op & 31, addr);
			transfer(flow, loads, size == 2, op >> 10 & 31, value_plus(addr, scale));
		}
		return;
	}
	if ((op & 0x3b200000) == 0x38000000)
		addr = indexed_address(flow, op, op >> 10 & 3, sign_extend(op >> 12, 9));
	else if ((op & 0x3b000000) == 0x39000000)
		addr = indexed_address(flow, op, 0, (int64_t)(op >> 10 & 0xfff) << size);
	else
		addr = UNKNOWN_VALUE;
	/* The operation 2 at the largest size is a prefetch. */
	if (!is_vector && (op & 0x3a000000) == 0x38000000 && !(size == 3 && (op >> 23 & 1)))
		transfer(flow, op >> 22 & 3, size == 3, op & 31, addr);
}

static void execute_arithmetic(struct flow *flow, uint32_t op)
{
	struct value *regs = flow->path.regs, first = regs[op >> 5 & 31];
	unsigned result = op & 31, second = op >> 16 & 31;
	bool subtracts = op >> 30 & 1;

	if ((op & 0xbf800000) == 0x91000000)
		regs[result] = value_sum(
			first, value_number((op >> 10 & 0xfff) << (op >> 22 & 1 ? 12 : 0)),
			subtracts);
	else if ((op & 0xbfe0fc00) == 0x8b206000)
		regs[result] = value_sum(first, regs[second], subtracts);
	else if ((op & 0xffe00000) == 0xd2800000 && result != SP)
		regs[result] = value_number(op >> 5 & 0xffff);
	else if ((op & 0xffe0ffe0) == 0xaa0003e0 && result != SP && second != SP)
		regs[result] = regs[second];
	/* Besides those above, only "and" and extended sums can write to the stack pointer. */
	else if (result != SP || (op & 0xff800000) == 0x92000000 || (op & 0xbfe00000) == 0x8b200000)
		regs[result] = UNKNOWN_VALUE;
}

static struct flow_step execute_branch(struct flow *flow, uint32_t op)
{
	struct value *regs = flow->path.regs;
	unsigned reg = op >> 5 & 31;

	if (is_call(op))
		return (struct flow_step){ FLOW_CALL, LEN };
	if ((op & 0xfc000000) == 0x14000000)
		return (struct flow_step){ FLOW_JUMP, sign_extend(op, 26) * LEN };
	if ((op & 0xfffff000) == 0xd65f0000) {
		regs[LR] = regs[reg == SP ? LR : reg]; /* retaa and retab name no register */
		return (struct flow_step){ FLOW_RETURN, 0 };
	}
	if ((op & 0xfefff000) == 0xd61f0000)
		return (struct flow_step){ reg == IP0 || reg == IP1 ? FLOW_TAIL_CALL
								    : FLOW_TABLE_JUMP,
					   0 };
	if ((op & 0xff000000) == 0xd4000000)
		return (struct flow_step){ op == SVC ? FLOW_SYSTEM_CALL : FLOW_STOP, LEN };
	if ((op & 0xff000000) == 0x54000000 || (op & 0x7e000000) == 0x34000000)
		flow_fork(flow, sign_extend(op >> 5, 19) * LEN);
	else if ((op & 0x7e000000) == 0x36000000)
		flow_fork(flow, sign_extend(op >> 5, 14) * LEN);
	return (struct flow_step){ FLOW_NEXT, LEN };
}

static struct flow_step execute(struct flow *flow, struct str code)
{
	uint32_t op = op_at(code, 0);

	if (op >> 16 == 0)
		return (struct flow_step){ FLOW_STOP, 0 };
	if ((op & 0x1c000000) == 0x14000000)
		return execute_branch(flow, op);
	if ((op & 0x0a000000) == 0x08000000)
		execute_transfer(flow, op);
	else if ((op & 0x1c000000) == 0x10000000 || (op & 0x0e000000) == 0x0a000000)
		execute_arithmetic(flow, op);
	else if ((op & 0xffa0f81f) == 0x0420501f) /* addvl and addpl, to the stack pointer */
		flow->path.regs[SP] = UNKNOWN_VALUE;
	return (struct flow_step){ FLOW_NEXT, LEN };
}

/* Whether straight code leads to the instruction that points the frame pointer at a new record. */
static bool comes_before_frame_record(struct str code)
{
	for (size_t at = 0; at < PROLOGUE_LEN_MAX; at += LEN) {
		uint32_t op = op_at(code, at);

		if ((op & 0xffc003ff) == 0x910003fd)
			return true;
		if (!op || (op & 0x7c000000) == 0x14000000 || (op & 0xfe000000) == 0xd6000000)
			break;
	}
	return false;
}

static struct rule guess_rule(const struct code_view *code)
{
	static const struct saved_register frame_record[] = { { PC, -WORD }, { FP, -2 * WORD } };
	static const struct computed_register in_link_register = { PC, LR, NULL };
	struct rule rule = { .kind = RULE_NONE };

	if (!code->is_generated || !code->is_return_addr)
		rule = flow_rule(&arch_aarch64, code);
	if (rule.kind != RULE_NONE || !code->is_generated)
		return rule;
	if (!code->is_return_addr &&
	    ((code->start_is_known && !code->before.len) || comes_before_frame_record(code->after)))
		return (struct rule){ RULE_FRAMELESS, .cfa_reg = SP, .computed = &in_link_register,
				      .computed_count = 1 };
	return (struct rule){ RULE_FRAME_POINTER, .cfa_reg = FP, .cfa_offset = 2 * WORD,
			      .saved = frame_record, .saved_count = ARRAY_LEN(frame_record) };
}

/* The kernel's user_pt_regs: the registers in DWARF's order, and the processor's state. */
static bool read_thread(struct str register_set, struct stopped_thread *ret)
{
	uint64_t words[REG_COUNT + 1];

	if (register_set.len != sizeof(words))
		return false;
	memcpy(words, register_set.ptr, sizeof(words));
	*ret = (struct stopped_thread){ .call = { .number = -1, .result = (int64_t)words[0] } };
	for (unsigned reg = 0; reg < REG_COUNT; reg++)
		registers_set(&ret->regs, reg, words[reg]);
	memcpy(ret->call.args, words, sizeof(ret->call.args));
	return true;
}

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.word_size = WORD,
	.other_width = &arch_arm,
	.reg_count = REG_COUNT,
	.pc_reg = PC,
	.sp_reg = SP,
	.fp_reg = FP,
	.ra_reg = LR,
	.callee_saved = 0x7ff << 19,
	.frame_regs = 1 << FP,
	.signs_return_addresses = true,
	.perf_reg_mask = (UINT64_C(1) << REG_COUNT) - 1,
	.reg_of_perf_reg = (const uint8_t[]){ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					      22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC },
	.ends_with_call = ends_with_call,
	.system_call_len = system_call_len,
	.signal_rule = signal_rule,
	.guess_rule = guess_rule,
	.execute = execute,
	.system_call_regs = { 0, 1, 2, 3, 4, 5 },
	.read_thread = read_thread,
	.thread_pointer_set = NT_ARM_TLS,
	.call_number_set = NT_ARM_SYSTEM_CALL,
};
