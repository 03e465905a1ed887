#include "record/arch/arch.h"

#include <elf.h>

#include "lib/base/mem.h"
#include "record/arch/x86_64_frame.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP,
	REG_COUNT
};

#define WORD 8

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_RBP "\x55"
#define MOV_RSP_TO_RBP "\x48\x89\xe5"
#define RET "\xc3"
#define SYSCALL "\x0f\x05"
#define PUSH_SLOT "\xff\x35"
#define PUSH_SLOT_LEN 6
#define PUSH_NUMBER "\x68"
#define PUSH_NUMBER_LEN 5
#define CALL_DIRECT "\xe8"
#define CALL_DIRECT_LEN 5
#define CALL_INDIRECT_LEN_MAX 7
#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00" SYSCALL

/* Whether an instruction of that length, which starts with the opcode, ends the code. */
static bool ends_with(struct str code, struct str opcode, size_t len)
{
	return code.len >= len && str_starts_with(str_skip(code, code.len - len), opcode);
}

/* The length of "call *OPERAND" at the start of the code, without prefixes; 0 for anything else. */
static size_t indirect_call_len(struct str code)
{
	const uint8_t *bytes = (const uint8_t *)code.ptr;
	unsigned mode = bytes[1] >> 6, base = bytes[1] & 7;
	bool has_index = mode != 3 && base == 4;

	if (bytes[0] != 0xff || (bytes[1] >> 3 & 7) != 2 || (has_index && code.len < 3))
		return 0;
	if (has_index)
		base = bytes[2] & 7;
	return 2 + has_index + (mode == 1) + (mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

static bool ends_with_call(struct str code, unsigned form)
{
	for (size_t len = 2; len <= CALL_INDIRECT_LEN_MAX && len <= code.len; len++) {
		if (indirect_call_len(str_skip(code, code.len - len)) == len)
			return true;
	}
	return ends_with(code, STR(CALL_DIRECT), CALL_DIRECT_LEN);
}

static size_t system_call_len(struct str code, unsigned form)
{
	return str_ends_with(code, STR(SYSCALL)) ? STR(SYSCALL).len : 0;
}

static const struct saved_register frame_record[] = { { RIP, -WORD }, { RBP, -2 * WORD } };

/* The registers in a ucontext_t, which a signal trampoline finds at its stack pointer. */
static const struct saved_register signal_context[] = {
	{ R8, 40 },   { R9, 48 },   { R10, 56 },  { R11, 64 },  { R12, 72 },  { R13, 80 },
	{ R14, 88 },  { R15, 96 },  { RDI, 104 }, { RSI, 112 }, { RBP, 120 }, { RBX, 128 },
	{ RDX, 136 }, { RAX, 144 }, { RCX, 152 }, { RSP, 160 }, { RIP, 168 },
};

static const struct rule by_signal_context = {
	.kind = RULE_KNOWN_CODE,
	.is_signal_frame = true,
	.cfa_reg = RSP,
	.saved = signal_context,
	.saved_count = ARRAY_LEN(signal_context),
};

static const struct rule by_frame_pointer = {
	.kind = RULE_FRAME_POINTER,
	.cfa_reg = RBP,
	.cfa_offset = 2 * WORD,
	.saved = frame_record,
	.saved_count = ARRAY_LEN(frame_record),
};

/* The return address lies under that many words, and no register has been changed. */
static struct rule above_sp(enum rule_kind kind, int words)
{
	return (struct rule){
		.kind = kind,
		.cfa_reg = RSP,
		.cfa_offset = (words + 1) * WORD,
		.saved = frame_record,
		.saved_count = 1,
	};
}

/* A lazy stub pushes its number and jumps to the first stub, which pushes one word more. */
static int words_pushed_in_plt(const struct code_view *code)
{
	struct str next = code->after;

	if (ends_with(code->before, STR(PUSH_SLOT), PUSH_SLOT_LEN) && next.len &&
	    !str_starts_with(next, STR(PUSH_NUMBER)))
		return 2;
	if (str_starts_with(next, STR(PUSH_SLOT)))
		return 1;
	str_cut_prefix(&next, STR("\xf2"));
	return str_starts_with(next, STR("\xe9")) &&
	       ends_with(code->before, STR(PUSH_NUMBER), PUSH_NUMBER_LEN);
}

static bool sets_frame_pointer(struct str code)
{
	/* The usual move, its other encoding, and the "lea N(%rsp),%rbp" of Go. */
	return str_find(code, STR(MOV_RSP_TO_RBP)) || str_find(code, STR("\x48\x8b\xec")) ||
	       str_find(code, STR("\x48\x8d\x6c\x24")) || str_find(code, STR("\x48\x8d\xac\x24"));
}

static bool starts_with_push(struct str code)
{
	str_cut_prefix(&code, STR(ENDBR64));
	return str_starts_with(code, STR(PUSH_RBP));
}

/*
 * Where a function has no frame of its own, yet or at all, the frame pointer is some caller's, and
 * following it would drop frames without a sign.
 */
static struct rule guess_rule(const struct code_view *code)
{
	bool has_no_frame = code->start_is_known && !sets_frame_pointer(code->before);

	if (str_starts_with(code->after, STR(SIGRETURN)))
		return by_signal_context;
	if (code->is_return_addr)
		return has_no_frame ? (struct rule){ .kind = RULE_NONE } : by_frame_pointer;
	if (code->in_plt)
		return above_sp(RULE_KNOWN_CODE, words_pushed_in_plt(code));
	if (str_starts_with(code->after, STR(RET)) || starts_with_push(code->after) ||
	    (!code->start_is_known && str_starts_with(code->after, STR(ENDBR64))))
		return above_sp(RULE_FRAMELESS, 0);
	if (str_starts_with(code->after, STR(MOV_RSP_TO_RBP)))
		return above_sp(RULE_FRAMELESS, 1);
	if (has_no_frame)
		return above_sp(RULE_FRAMELESS, starts_with_push(code->before));
	return by_frame_pointer;
}

/* Places in the kernel's user_regs_struct. */
enum {
	USER_RESULT = 10,
	USER_CALL_NUMBER = 15,
	USER_FS_BASE = 21,
	USER_COUNT = 27,
};

/* In NT_PRSTATUS. */
static const uint8_t place_of[REG_COUNT] = {
	[R15] = 0,  [R14] = 1,  [R13] = 2,  [R12] = 3,  [RBP] = 4,  [RBX] = 5,
	[R11] = 6,  [R10] = 7,  [R9] = 8,   [R8] = 9,   [RAX] = 10, [RCX] = 11,
	[RDX] = 12, [RSI] = 13, [RDI] = 14, [RIP] = 16, [RSP] = 19,
};

static bool read_thread(struct str register_set, struct stopped_thread *ret)
{
	uint64_t words[USER_COUNT];

	if (register_set.len != sizeof(words))
		return false;
	memcpy(words, register_set.ptr, sizeof(words));
	*ret = (struct stopped_thread){
		.thread_pointer = words[USER_FS_BASE],
		.call = { .number = (long)words[USER_CALL_NUMBER],
			  .result = (int64_t)words[USER_RESULT] },
	};
	for (unsigned reg = 0; reg < REG_COUNT; reg++)
		registers_set(&ret->regs, reg, words[place_of[reg]]);
	for (size_t i = 0; i < SYSTEM_CALL_ARGS; i++)
		ret->call.args[i] = ret->regs.values[arch_x86_64.system_call_regs[i]];
	/* SYSCALL leaves its end in RCX. Once the kernel has stepped back to it, there is no
	 * result. */
	if (ret->regs.values[RIP] != ret->regs.values[RCX])
		ret->call.number = -1;
	return true;
}

static void write_call(uint64_t *register_set, const struct system_call *call)
{
	for (size_t i = 0; i < SYSTEM_CALL_ARGS; i++)
		register_set[place_of[arch_x86_64.system_call_regs[i]]] = call->args[i];
	register_set[USER_CALL_NUMBER] = (uint64_t)call->number;
	register_set[USER_RESULT] = (uint64_t)call->result;
}

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.word_size = WORD,
	.other_width = &arch_i386,
	.reg_count = REG_COUNT,
	.pc_reg = RIP,
	.sp_reg = RSP,
	.fp_reg = RBP,
	.ra_reg = RIP,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	/* All general registers: ld.so and libcrypto base frames on others than RSP and RBP. */
	.perf_reg_mask = 0xff01ff,
	.reg_of_perf_reg = (const uint8_t[]){ RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP,
					      RIP, [16] = R8, R9, R10, R11, R12, R13, R14, R15 },
	.ends_with_call = ends_with_call,
	.system_call_len = system_call_len,
	.guess_rule = guess_rule,
	.frame_depth = x86_frame_depth,
	.system_call_regs = { RDI, RSI, RDX, R10, R8, R9 },
	.read_thread = read_thread,
	.write_call = write_call,
};
