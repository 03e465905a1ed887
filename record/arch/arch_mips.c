/* MIPS32 and MIPS64 up to release 5. MIPS16, microMIPS and release 6 have only their tables. */
#include "record/arch/arch.h"

#include <elf.h>

#include "record/arch/flow.h"
#include "record/arch/flow_rule.h"
#include "record/arch/rule_builder.h"

enum {
	ZERO = 0,
	AT = 1,
	T7 = 15,
	T8 = 24,
	T9 = 25, /* position-independent code is called through it */
	GP = 28,
	SP = 29,
	FP = 30,
	RA = 31,
	PC = 32, /* DWARF has no number for it */
	REG_COUNT
};

enum {
	OP_SPECIAL = 0x00,
	OP_REGIMM = 0x01,
	OP_J = 0x02,
	OP_JAL = 0x03,
	OP_BEQ = 0x04,
	OP_BGTZ = 0x07,
	OP_ADDI = 0x08,
	OP_ADDIU = 0x09,
	OP_ORI = 0x0d,
	OP_LUI = 0x0f,
	OP_COP1 = 0x11,
	OP_BEQL = 0x14,
	OP_BGTZL = 0x17,
	OP_DADDIU = 0x19,
	OP_SPECIAL2 = 0x1c,
	OP_JALX = 0x1d,
	OP_LB = 0x20,
	OP_LW = 0x23,
	OP_LWU = 0x27,
	OP_SW = 0x2b,
	OP_LD = 0x37,
	OP_SD = 0x3f,
};

enum {
	SPECIAL_JR = 0x08,
	SPECIAL_JALR = 0x09,
	SPECIAL_SYSCALL = 0x0c,
	SPECIAL_BREAK = 0x0d,
	SPECIAL_ADDU = 0x21,
	SPECIAL_SUBU = 0x23,
	SPECIAL_OR = 0x25,
	SPECIAL_DADDU = 0x2d,
	SPECIAL_DSUBU = 0x2f,
	SPECIAL_FIRST_TRAP = 0x30,
	SPECIAL_LAST_TRAP = 0x36,
};

#define LEN 4
/* A branch and the instruction after it, which runs first. */
#define BRANCH_LEN 8
#define LOAD_INTO_V0 0x24020000
#define SYSCALL 0x0000000c
#define CALL_NEXT 0x04110001
#define CALL_T9 0x0320f809
#define O32_MCOUNT_POPS 8
#define JUMP_REGION_MASK UINT64_C(0x0fffffff)

static bool is_call(uint32_t op)
{
	unsigned opcode = op >> 26;

	return opcode == OP_JAL || opcode == OP_JALX ||
	       (opcode == OP_REGIMM && (op >> 18 & 7) == 4) ||
	       (opcode == OP_SPECIAL && (op & 63) == SPECIAL_JALR && (op >> 11 & 31) != ZERO);
}

static bool ends_with_call(struct str code, unsigned form)
{
	return (form & CODE_UNREADABLE) || is_call(code_word(code, code.len - BRANCH_LEN, form));
}

static size_t system_call_len(struct str code, unsigned form)
{
	return code_word(code, code.len - LEN, form) == SYSCALL ? LEN : 0;
}

/* Where each sigreturn finds the registers, all of which take 8 bytes. */
static const struct {
	uint16_t number, regs_offset, pc_offset;
} signal_frames[] = {
	{ 4119, 40, 32 },   /* o32 */
	{ 4193, 192, 184 }, /* o32 with SA_SIGINFO */
	{ 5211, 192, 768 }, /* n64 */
};

static struct rule signal_rule(const struct code_view *code)
{
	struct rule_builder builder = { .rule = { RULE_KNOWN_CODE, .is_signal_frame = true,
						  .cfa_reg = SP } };
	size_t at = code->at - (code_word(code->around, code->at, code->form) == SYSCALL ? LEN : 0);

	for (size_t i = 0; i < ARRAY_LEN(signal_frames); i++) {
		bool is_o32 = signal_frames[i].number < 5000;
		int32_t lower_half = is_o32 && (code->form & CODE_BIG_ENDIAN) ? 4 : 0;

		if (code_word(code->around, at, code->form) !=
			    (LOAD_INTO_V0 | signal_frames[i].number) ||
		    code_word(code->around, at + LEN, code->form) != SYSCALL)
			continue;
		rule_builder_saved_run(&builder, PC, signal_frames[i].regs_offset + lower_half, 8);
		rule_builder_saved(&builder, PC, signal_frames[i].pc_offset + lower_half);
		return rule_builder_finish(&builder, code->arena);
	}
	return (struct rule){ .kind = RULE_NONE };
}

static struct value special_result(unsigned function, struct value first, struct value second)
{
	if (function == SPECIAL_ADDU || function == SPECIAL_DADDU ||
	    (function == SPECIAL_OR && second.kind == VALUE_NUMBER && !second.offset))
		return value_sum(first, second, false);
	return function == SPECIAL_SUBU || function == SPECIAL_DSUBU
		       ? value_sum(first, second, true)
		       : UNKNOWN_VALUE;
}

/* For all but branches. */
static void execute_plain(struct flow *flow, uint32_t op)
{
	struct value *regs = flow->path.regs;
	unsigned opcode = op >> 26, function = op & 63;
	bool is_64_bit = flow->arch->word_size == 8;

	regs[ZERO] = value_number(0);

	struct value first = regs[op >> 21 & 31], *second = &regs[op >> 16 & 31];
	struct value sum = value_plus(first, (int16_t)op);
	if (opcode == OP_SPECIAL && (function < SPECIAL_FIRST_TRAP || function > SPECIAL_LAST_TRAP))
		regs[op >> 11 & 31] = special_result(function, first, *second);
	else if (opcode == OP_SPECIAL2)
		regs[op >> 11 & 31] = UNKNOWN_VALUE;
	else if (opcode == OP_ADDI || opcode == OP_ADDIU || opcode == OP_DADDIU)
		*second = sum;
	else if (opcode == OP_LUI)
		*second = value_number((int32_t)(op << 16));
	else if (opcode == OP_ORI && first.kind == VALUE_NUMBER)
		*second = value_number(first.offset | (int32_t)(op & 0xffff));
	else if (opcode == (is_64_bit ? OP_LD : OP_LW))
		*second = flow_load(flow, sum);
	else if (opcode == (is_64_bit ? OP_SD : OP_SW))
		flow_store(flow, sum, *second);
	else if ((opcode > OP_ADDIU && opcode < OP_LUI) || (opcode >= OP_LB && opcode <= OP_LWU))
		*second = UNKNOWN_VALUE;
}

static struct flow_step classify(const struct flow *flow, uint32_t op)
{
	unsigned opcode = op >> 26, reg = op >> 21 & 31, function = op & 63;
	uint64_t addr = flow->code->addr + (flow->path.at - flow->code->at);

	if (is_call(op))
		return (struct flow_step){ FLOW_CALL, BRANCH_LEN };
	if (opcode == OP_J)
		return (struct flow_step){ FLOW_JUMP, (int64_t)((op & 0x3ffffff) << 2) -
							      (int64_t)(addr & JUMP_REGION_MASK) };
	if (opcode == OP_SPECIAL && (function == SPECIAL_JR || function == SPECIAL_JALR))
		return (struct flow_step){ reg == RA   ? FLOW_RETURN
					   : reg == T9 ? FLOW_TAIL_CALL
						       : FLOW_TABLE_JUMP,
					   0 };
	if ((opcode >= OP_BEQ && opcode <= OP_BGTZ) || (opcode >= OP_BEQL && opcode <= OP_BGTZL) ||
	    (opcode == OP_REGIMM && (op >> 18 & 7) == 0) || (opcode == OP_COP1 && reg == 8))
		return (struct flow_step){ FLOW_JUMP, ((int64_t)(int16_t)op + 1) * LEN };
	return (struct flow_step){ FLOW_NEXT, LEN };
}

/* Such a branch passes over the next instruction, unless it is taken. */
static bool is_likely(uint32_t op)
{
	unsigned opcode = op >> 26;

	return opcode >= OP_BEQL || ((opcode == OP_REGIMM || opcode == OP_COP1) && (op >> 17 & 1));
}

static bool follows_copy_of_link(const struct flow *flow, unsigned reg, size_t distance_max)
{
	for (size_t back = LEN; back <= distance_max; back += LEN) {
		uint32_t op = code_word(flow->code->around, flow->path.at - back, flow->path.form);

		/* Three functions serve as a move. */
		if (op >> 6 == (RA << 21 | reg << 11) >> 6)
			return true;
		if (is_call(op))
			break;
	}
	return false;
}

/* Around some calls, a function keeps its own return address in another register. */
static struct flow_step execute_call(struct flow *flow, uint32_t op, uint32_t delayed)
{
	struct value *regs = flow->path.regs;

	execute_plain(flow, delayed);
	/* Assembly learns its own address so. */
	if (op == CALL_NEXT) {
		regs[RA] = UNKNOWN_VALUE;
		return (struct flow_step){ FLOW_NEXT, BRANCH_LEN };
	}
	/* Lazy binding takes a number in t8, and never comes back to its stub. */
	if (op == CALL_T9 && (delayed >> 16 & 31) == T8 &&
	    follows_copy_of_link(flow, T7, 2 * LEN)) {
		regs[RA] = regs[T7];
		return (struct flow_step){ FLOW_RETURN, 0 };
	}
	if (!follows_copy_of_link(flow, AT, 4 * LEN))
		return (struct flow_step){ FLOW_CALL, BRANCH_LEN };
	/* _mcount, which -pg adds, puts it back. */
	regs[RA] = regs[AT];
	regs[SP] = value_plus(regs[SP], flow->arch == &arch_mips ? O32_MCOUNT_POPS : 0);
	return (struct flow_step){ FLOW_NEXT, BRANCH_LEN };
}

static struct flow_step execute(struct flow *flow, struct str code)
{
	uint32_t op = code_word(code, 0, flow->path.form);
	uint32_t delayed = code_word(code, LEN, flow->path.form);
	struct value link = flow->path.regs[RA];
	struct flow_step step = classify(flow, op);
	bool is_conditional = step.kind == FLOW_JUMP && op >> 26 != OP_J &&
			      op >> 16 != OP_BEQ << 10 && op >> 16 != (OP_REGIMM << 10 | 1);

	if (code.len < LEN || (op & 0xfc00003f) == SPECIAL_BREAK)
		return (struct flow_step){ FLOW_STOP, 0 };
	if (op == SYSCALL)
		return (struct flow_step){ FLOW_SYSTEM_CALL, LEN };
	if (step.kind == FLOW_CALL)
		return execute_call(flow, op, delayed);
	if (step.kind == FLOW_NEXT) {
		execute_plain(flow, op);
		return step;
	}
	if (is_conditional && is_likely(op))
		flow_fork(flow, BRANCH_LEN);
	execute_plain(flow, delayed);
	if (step.kind == FLOW_RETURN)
		flow->path.regs[RA] = link;
	if (!is_conditional || is_likely(op)) {
		/* A conditional jump out of the code is no sign of a tail call. */
		step.kind = is_conditional ? FLOW_NEXT : step.kind;
		return step;
	}
	flow_fork(flow, step.distance);
	return (struct flow_step){ FLOW_NEXT, BRANCH_LEN };
}

static struct rule guess_rule_32(const struct code_view *code)
{
	return code->is_generated ? (struct rule){ .kind = RULE_NONE }
				  : flow_rule(&arch_mips, code);
}

static struct rule guess_rule_64(const struct code_view *code)
{
	return code->is_generated ? (struct rule){ .kind = RULE_NONE }
				  : flow_rule(&arch_mips64, code);
}

/* The kernel's elf_gregset_t. For o32, six words come before the registers. */
enum {
	USER_COUNT = 45,
	USER32_FIRST = 6,
	USER_PC = 34,
};

static bool read_thread(struct str register_set, size_t word_size, struct stopped_thread *ret)
{
	bool is_32_bit = word_size == sizeof(uint32_t);

	if (register_set.len != USER_COUNT * word_size)
		return false;
	*ret = (struct stopped_thread){ .is_32_bit = is_32_bit, .call.number = -1 };
	for (unsigned reg = 0; reg < REG_COUNT; reg++) {
		size_t place = (is_32_bit ? USER32_FIRST : 0) + (reg == PC ? USER_PC : reg);
		struct cursor cur = { .rest = str_skip(register_set, place * word_size) };

		registers_set(&ret->regs, reg, cursor_word(&cur, word_size));
	}
	return true;
}

static bool read_thread_32(struct str register_set, struct stopped_thread *ret)
{
	return read_thread(register_set, sizeof(uint32_t), ret);
}

static bool read_thread_64(struct str register_set, struct stopped_thread *ret)
{
	return read_thread(register_set, sizeof(uint64_t), ret);
}

static const uint8_t reg_of_perf_reg[] = { PC, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					   22, 23, 24, T9, 26, 27, GP, SP, FP, RA };

/* The kernel warns if it is asked for its own two registers, 26 and 27. */
#define MIPS_FIELDS                                                                               \
	.elf_machine = EM_MIPS, .reg_count = REG_COUNT, .pc_reg = PC, .sp_reg = SP, .fp_reg = FP, \
	.ra_reg = RA, .callee_saved = 0xff << 16 | 1 << FP, .frame_regs = 1 << FP,                \
	.other_link_regs = 1 << AT | 1 << T7, .odd_address_form = CODE_UNREADABLE,                \
	.perf_reg_mask = 0xf3ffffff, .reg_of_perf_reg = reg_of_perf_reg,                          \
	.ends_with_call = ends_with_call, .system_call_len = system_call_len,                     \
	.signal_rule = signal_rule, .execute = execute

const struct arch arch_mips = {
	MIPS_FIELDS,
	.name = "mips",
	.word_size = 4,
	.other_width = &arch_mips64,
	.guess_rule = guess_rule_32,
	/* The last two arguments are on the stack. */
	.system_call_regs = { 4, 5, 6, 7, NO_REG, NO_REG },
	.read_thread = read_thread_32,
};

const struct arch arch_mips64 = {
	MIPS_FIELDS,
	.name = "mips64",
	.word_size = 8,
	.other_width = &arch_mips,
	.guess_rule = guess_rule_64,
	.system_call_regs = { 4, 5, 6, 7, 8, 9 },
	.read_thread = read_thread_64,
};
