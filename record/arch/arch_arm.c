#include "record/arch/arch.h"

#include <elf.h>

#include "record/arch/arm_code.h"
#include "record/arch/flow_rule.h"
#include "record/arch/rule_builder.h"

#define LEN 4
#define SYS_SIGRETURN 119
#define SYS_RT_SIGRETURN 173
#define ARM_MOV_TO_R7 0xe3a07000
#define THUMB_MOV_TO_R7 0x2700
#define THUMB_WIDE_MOV 0xf04f
#define THUMB_SVC 0xdf00
#define ARM_PUSH_LR 0xe52de004
#define THUMB_PUSH_LR 0xb500
#define MCOUNT_POP 0xe8bd500f /* pop {r0-r3, ip, lr}, in either set */
/* In a ucontext_t, which for a handler with SA_SIGINFO comes after the siginfo_t. */
#define CONTEXT_REGS_OFFSET 32
#define SIGINFO_SIZE 128
/* How many words on each side of an address tell the instruction set. */
#define WORDS_TO_JUDGE 24
#define LEAD_BYTES 16
#define WEIGHT_OF_ALWAYS 2
#define WEIGHT_OF_RARITY (-3)
#define SIDE_WEIGHT_MAX 8
#define CONDITION_OVERFLOW 6
#define FIRST_SHARED_CLASS 8

static bool ends_with_call(struct str code, unsigned form)
{
	unsigned last = code_half(code, code.len - 2, form);

	if (!(form & CODE_THUMB))
		return arm_is_call(code_word(code, code.len - LEN, form)) ||
		       arm_links_next(code_word(code, code.len - LEN - LEN, form));
	return (last & 0xff87) == 0x4780 ||
	       ((last & 0xc000) == 0xc000 && code_half(code, code.len - LEN, form) >> 11 == 0x1e);
}

static bool is_svc(struct str code, size_t at, unsigned form)
{
	return form & CODE_THUMB ? code_half(code, at, form) == THUMB_SVC
				 : code_word(code, at, form) >> 24 == 0xef;
}

static size_t system_call_len(struct str code, unsigned form)
{
	size_t len = form & CODE_THUMB ? 2 : LEN;

	return is_svc(code, code.len - len, form) ? len : 0;
}

/*
 * How much a word's top byte speaks for ARM code. There it is a condition, nearly always "always",
 * and a class of instruction. More than half of Thumb's pairs have one that ARM code hardly has.
 * But a wide Thumb instruction that straddles two words gives the first an "always" of the upper
 * eight classes, and floating-point code has long runs of those.
 */
static int weight_for_arm(uint32_t word)
{
	static const uint16_t conditional_classes = 0x053f, unconditional_classes = 0x0c3c;
	unsigned condition = word >> 28, class = word >> 24 & 15;

	if (condition == FLOW_ALWAYS)
		return class < FIRST_SHARED_CLASS ? WEIGHT_OF_ALWAYS : 0;
	if (word >> 20 == 0xfff) /* as likely a small negative number */
		return 0;
	if ((word & 0x0c000e00) == 0x0c000a00) /* floating point, under any condition */
		return 0;
	if (condition == 15)
		return unconditional_classes >> class & 1 ? 0 : WEIGHT_OF_RARITY;
	return condition >> 1 != CONDITION_OVERFLOW >> 1 && (conditional_classes >> class & 1)
		       ? 0
		       : WEIGHT_OF_RARITY;
}

/* A function of the other set may begin anywhere, so no side's weight grows without bound. */
static int weight_of_side(const struct code_view *code, int direction)
{
	int weight = 0;

	for (int distance = WORDS_TO_JUDGE; distance; distance--) {
		weight += weight_for_arm(code_word(
			code->around, code->at + (size_t)(direction * distance * LEN), code->form));
		weight = weight > SIDE_WEIGHT_MAX    ? SIDE_WEIGHT_MAX
			 : weight < -SIDE_WEIGHT_MAX ? -SIDE_WEIGHT_MAX
						     : weight;
	}
	return weight;
}

/* No instruction straddles the address, so such words count after all where they lead up to it. */
static int weight_of_lead(const struct code_view *code)
{
	int weight = 0;

	for (size_t back = LEN; back <= LEAD_BYTES; back += LEN) {
		uint32_t word = code_word(code->around, code->at - back, code->form);

		if (word >> 28 != FLOW_ALWAYS || weight_for_arm(word))
			break;
		weight += thumb_is_wide((uint16_t)word) ? 0 : WEIGHT_OF_ALWAYS;
	}
	return weight;
}

/* perf does not sample the status register, and a stripped file has no marks. */
static bool seems_thumb(const struct code_view *code)
{
	if (code->addr % LEN)
		return true;

	int own = weight_for_arm(code_word(code->around, code->at, code->form));
	return weight_of_side(code, -1) + weight_of_lead(code) + own + weight_of_side(code, 1) < 0;
}

/* The number that "mov r7, #N; svc" at that place asks for, or 0. */
static unsigned number_called(const struct code_view *code, size_t at, unsigned form)
{
	uint32_t op = code_word(code->around, at, form);
	unsigned first = code_half(code->around, at, form);
	unsigned second = code_half(code->around, at + 2, form);

	if (!(form & CODE_THUMB))
		return (op & ~0xffU) == ARM_MOV_TO_R7 && is_svc(code->around, at + LEN, form)
			       ? op & 0xff
			       : 0;
	if ((first & 0xff00) == THUMB_MOV_TO_R7 && second == THUMB_SVC)
		return first & 0xff;
	return first == THUMB_WIDE_MOV && second >> 8 == ARM_THUMB_FP &&
			       is_svc(code->around, at + LEN, form)
		       ? second & 0xff
		       : 0;
}

static struct rule signal_rule(const struct code_view *code)
{
	struct rule_builder builder = {
		.rule = { RULE_KNOWN_CODE, .is_signal_frame = true, .cfa_reg = ARM_SP },
	};
	unsigned number = number_called(code, code->at, code->form);

	for (size_t back = 2; !number && back <= LEN && is_svc(code->around, code->at, code->form);
	     back += 2)
		number = number_called(code, code->at - back, code->form);
	if (number != SYS_SIGRETURN && number != SYS_RT_SIGRETURN)
		return (struct rule){ .kind = RULE_NONE };
	rule_builder_saved_run(
		&builder, ARM_REG_COUNT,
		CONTEXT_REGS_OFFSET + (number == SYS_RT_SIGRETURN ? SIGINFO_SIZE : 0), ARM_WORD);
	return rule_builder_finish(&builder, code->arena);
}

/* Four bytes of code. In Thumb, the earlier half is the upper one. */
static uint32_t op_at(struct str code, size_t at, unsigned form)
{
	return form & CODE_THUMB
		       ? (uint32_t)code_half(code, at, form) << 16 | code_half(code, at + 2, form)
		       : code_word(code, at, form);
}

static uint32_t op_before(const struct flow *flow)
{
	return op_at(flow->code->around, flow->path.at - LEN, flow->path.form);
}

static bool follows_push_of_link(const struct flow *flow)
{
	uint32_t op = op_before(flow);

	return flow->path.form & CODE_THUMB
		       ? (uint16_t)op == THUMB_PUSH_LR && !thumb_is_wide(op >> 16)
		       : op == ARM_PUSH_LR;
}

/* Moves from a bl or a blx to its label. False for any other call. */
static bool enter_callee(struct str code, size_t *at, unsigned *form)
{
	uint32_t op = op_at(code, *at, *form);
	bool changes_set;

	if (*form & CODE_THUMB) {
		if (!thumb_is_wide(op >> 16))
			return false;
		changes_set = !(op & 0x1000);
		*at += LEN + (size_t)thumb_branch_distance(op) - (changes_set ? *at % LEN : 0);
	} else {
		if ((op >> 25 & 7) != 5)
			return false;
		changes_set = op >> 28 == 15;
		*at += (size_t)(sign_extend(op, 24) + 2) * LEN + (changes_set ? op >> 23 & 2 : 0);
	}
	*form ^= changes_set ? CODE_THUMB : 0;
	return true;
}

/*
 * -pg adds "push {lr}" and a call to __gnu_mcount_nc, which pops that word back and returns through
 * ip. Helpers in assembly are called with the stack so misaligned too, as __libc_do_syscall is all
 * over glibc, but never through a stub.
 */
static bool calls_mcount(const struct flow *flow)
{
	static const struct {
		uint8_t set;
		uint32_t mask, bits;
	} openings[] = {
		{ 0, 0xffffffff, 0xe92d400f },          /* its own push {r0-r3, lr} */
		{ CODE_THUMB, 0xffff0000, 0xb50f0000 }, /* the same */
		{ 0, 0xfffff000, 0xe28fc000 },          /* add ip, pc, #N, in a stub */
		{ 0, 0xff7fc000, 0xe51fc000 },          /* ldr ip or pc, [pc, #N] */
		{ CODE_THUMB, 0xff7fc000, 0xf85fc000 }, /* the same */
		{ 0, 0xfff0f000, 0xe300c000 },          /* movw ip, #N */
		{ CODE_THUMB, 0xfbf08f00, 0xf2400c00 }, /* the same */
		{ CODE_THUMB, 0xffff0000, 0x47780000 }, /* bx pc */
	};
	struct str code = flow->code->around;
	unsigned form = flow->path.form;
	size_t at = flow->path.at;

	if (!follows_push_of_link(flow) || !enter_callee(code, &at, &form))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(openings); i++) {
		if (openings[i].set == (form & CODE_THUMB) &&
		    (op_at(code, at, form) & openings[i].mask) == openings[i].bits)
			return true;
	}
	/* The stubs may be in another segment. */
	return at >= code.len;
}

static struct flow_step execute(struct flow *flow, struct str code)
{
	struct value *regs = flow->path.regs;

	regs[ARM_PC] = UNKNOWN_VALUE;

	struct flow_step step =
		flow->path.form & CODE_THUMB ? thumb_execute(flow, code) : arm_execute(flow, code);
	if (step.kind == FLOW_CALL && calls_mcount(flow)) {
		regs[ARM_LR] = flow_load(flow, regs[ARM_SP]);
		regs[ARM_SP] = value_plus(regs[ARM_SP], ARM_WORD);
		step.kind = FLOW_NEXT;
	} else if (step.kind == FLOW_TAIL_CALL && op_before(flow) == MCOUNT_POP) {
		regs[ARM_LR] = regs[ARM_IP];
		step.kind = FLOW_RETURN;
	}
	return step;
}

/* Compilers agree on no frame record here, so generated code is not stepped through. */
static struct rule guess_rule(const struct code_view *code)
{
	return code->is_generated ? (struct rule){ .kind = RULE_NONE } : flow_rule(&arch_arm, code);
}

/* The registers, the status register and the first argument of a system call. */
static bool read_thread(struct str register_set, struct stopped_thread *ret)
{
	uint32_t words[ARM_REG_COUNT + 2];

	if (register_set.len != sizeof(words))
		return false;
	memcpy(words, register_set.ptr, sizeof(words));
	*ret = (struct stopped_thread){ .is_32_bit = true, .call.number = -1 };
	for (unsigned reg = 0; reg < ARM_REG_COUNT; reg++)
		registers_set(&ret->regs, reg, words[reg]);
	return true;
}

const struct arch arch_arm = {
	.name = "arm",
	.elf_machine = EM_ARM,
	.word_size = ARM_WORD,
	.other_width = &arch_aarch64,
	.reg_count = ARM_REG_COUNT,
	.pc_reg = ARM_PC,
	.sp_reg = ARM_SP,
	.fp_reg = ARM_FP,
	.ra_reg = ARM_LR,
	.callee_saved = 0xff << 4,
	.frame_regs = 1 << ARM_THUMB_FP | 1 << ARM_FP,
	.odd_address_form = CODE_THUMB,
	.perf_reg_mask = 0xffff,
	/* A 64-bit kernel has the program counter of a 32-bit program in its own place. */
	.other_perf_regs = UINT64_C(1) << 32,
	.reg_of_perf_reg = (const uint8_t[]){ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ARM_FP, ARM_IP,
					      ARM_SP, ARM_LR, ARM_PC, [32] = ARM_PC },
	.ends_with_call = ends_with_call,
	.system_call_len = system_call_len,
	.seems_thumb = seems_thumb,
	.signal_rule = signal_rule,
	.guess_rule = guess_rule,
	.execute = execute,
	.system_call_regs = { 0, 1, 2, 3, 4, 5 },
	.read_thread = read_thread,
};
