#include "record/arch/arch.h"

#include <elf.h>

#include "lib/base/mem.h"

enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI,
	EIP,
	REG_COUNT
};

#define WORD 4

#define ENDBR32 "\xf3\x0f\x1e\xfb"
#define PUSH_EBP "\x55"
#define MOV_ESP_TO_EBP "\x89\xe5"
#define OTHER_MOV_ESP_TO_EBP "\x8b\xec"
#define RET "\xc3"
#define INT_80 "\xcd\x80"

/* Calls are encoded as on x86-64. */
static bool ends_with_call(struct str code, unsigned form)
{
	return arch_x86_64.ends_with_call(code, form);
}

static size_t system_call_len(struct str code, unsigned form)
{
	return str_ends_with(code, STR(INT_80)) ? STR(INT_80).len : 0;
}

static const struct saved_register frame_record[] = { { EIP, -WORD }, { EBP, -2 * WORD } };

static struct rule above_sp(int words)
{
	return (struct rule){ RULE_FRAMELESS, .cfa_reg = ESP, .cfa_offset = (words + 1) * WORD,
			      .saved = frame_record, .saved_count = 1 };
}

static bool starts_with_move(struct str code)
{
	return str_starts_with(code, STR(MOV_ESP_TO_EBP)) ||
	       str_starts_with(code, STR(OTHER_MOV_ESP_TO_EBP));
}

static bool starts_with_push(struct str code)
{
	str_cut_prefix(&code, STR(ENDBR32));
	return str_starts_with(code, STR(PUSH_EBP));
}

/* Arguments are pushed here, so without a frame pointer only a function's two ends are sure. */
static struct rule guess_rule(const struct code_view *code)
{
	bool has_no_frame = code->start_is_known && !str_find(code->before, STR(MOV_ESP_TO_EBP)) &&
			    !str_find(code->before, STR(OTHER_MOV_ESP_TO_EBP));

	if (!code->is_return_addr) {
		if (code->in_plt || str_starts_with(code->after, STR(RET)) ||
		    (code->start_is_known ? !code->before.len
					  : starts_with_push(code->after) &&
						    starts_with_move(str_skip(code->after, 1))))
			return above_sp(0);
		if (has_no_frame && starts_with_push(code->before))
			return above_sp(1);
		if (starts_with_move(code->after) && str_ends_with(code->before, STR(PUSH_EBP)))
			return above_sp(1);
	}
	if (has_no_frame)
		return (struct rule){ .kind = RULE_NONE };
	return (struct rule){ RULE_FRAME_POINTER, .cfa_reg = EBP, .cfa_offset = 2 * WORD,
			      .saved = frame_record, .saved_count = ARRAY_LEN(frame_record) };
}

static bool read_thread(struct str register_set, struct stopped_thread *ret)
{
	/* Places in the kernel's user_regs_struct. */
	static const uint8_t place_of[REG_COUNT] = {
		[EBX] = 0, [ECX] = 1, [EDX] = 2,  [ESI] = 3,  [EDI] = 4,
		[EBP] = 5, [EAX] = 6, [EIP] = 12, [ESP] = 15,
	};
	uint32_t words[17];

	if (register_set.len != sizeof(words))
		return false;
	memcpy(words, register_set.ptr, sizeof(words));
	*ret = (struct stopped_thread){ .is_32_bit = true, .call.number = -1 };
	for (unsigned reg = 0; reg < REG_COUNT; reg++)
		registers_set(&ret->regs, reg, words[place_of[reg]]);
	return true;
}

const struct arch arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.word_size = WORD,
	.other_width = &arch_x86_64,
	.reg_count = REG_COUNT,
	.pc_reg = EIP,
	.sp_reg = ESP,
	.fp_reg = EBP,
	.ra_reg = EIP,
	.callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.perf_reg_mask = 0x1ff,
	.reg_of_perf_reg = (const uint8_t[]){ EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP },
	.ends_with_call = ends_with_call,
	.system_call_len = system_call_len,
	.guess_rule = guess_rule,
	.system_call_regs = { EBX, ECX, EDX, ESI, EDI, EBP },
	.read_thread = read_thread,
};
