/* The tables and the code of CPUs with a link register, built here by hand. */
#include "lib/base/host.h"
#include "tests/unit/unit.h"

#include <dwarf.h>

#include "record/cfi/exidx.h"
#include "record/cfi/frame_program.h"

#define IN_REGISTER 1
#define NOWHERE 2

static struct arena arena;

static int slot_of(struct rule rule, unsigned reg)
{
	for (size_t i = 0; i < rule.saved_count; i++) {
		if (rule.saved[i].reg == reg)
			return rule.saved[i].cfa_offset;
	}
	for (size_t i = 0; i < rule.computed_count; i++) {
		if (rule.computed[i].reg == reg && rule.computed[i].source != NO_REG)
			return IN_REGISTER;
	}
	return NOWHERE;
}

static void assert_frame(const struct arch *arch, struct rule rule, int size, int return_slot)
{
	assert_int_not_equal(rule.kind, RULE_NONE);
	assert_int_equal(rule.cfa_reg, arch->sp_reg);
	assert_int_equal(rule.cfa_offset, size);
	assert_int_equal(slot_of(rule, arch->pc_reg), return_slot);
}

/* Big-endian .debug_frame at 0x400: a frame of 32 from 4 on, ra from 8 on, none at 24. */
static const struct str mips_table =
	STR("\0\0\0\x0c\xff\xff\xff\xff\x01\0\x01\x7c\x1f\x0d\x1d\0"
	    "\0\0\0\x1c\0\0\0\0\0\0\x04\0\0\0\0\x20"
	    "\x44\x0e\x20\x44\x9f\x01\x50\x0a\x0e\0\xdf\x44\x0b\0\0\0");

static struct rule rule_for(const struct arch *arch, struct str bytes, uint64_t addr)
{
	struct frame_table table = {
		.bytes = bytes, .header = STR(""), .swap = !HOST_IS_BIG_ENDIAN, .address_size = 4
	};
	struct rule rule = frame_program_rule(&table, arch, addr, &arena);

	frame_table_deinit(&table);
	return rule;
}

static struct rule rule_in(struct str bytes, uint64_t addr)
{
	return rule_for(&arch_mips, bytes, addr);
}

static void rows_of_a_big_endian_table(void **state)
{
	assert_int_equal(rule_in(mips_table, 0x3ff).kind, RULE_NONE);
	assert_frame(&arch_mips, rule_in(mips_table, 0x403), 0, IN_REGISTER);
	assert_frame(&arch_mips, rule_in(mips_table, 0x404), 32, IN_REGISTER);
	assert_frame(&arch_mips, rule_in(mips_table, 0x408), 32, -4);
	assert_frame(&arch_mips, rule_in(mips_table, 0x418), 0, IN_REGISTER);
	assert_frame(&arch_mips, rule_in(mips_table, 0x41c), 32, -4);
	assert_int_equal(rule_in(mips_table, 0x420).kind, RULE_NONE);
}

static void a_cut_table_gives_no_rule(void **state)
{
	for (size_t len = 0; len < mips_table.len; len++)
		assert_int_equal(rule_in(str_take(mips_table, len), 0x408).kind, RULE_NONE);
}

/* The same for ARM, with eight bytes of instructions. */
#define ARM_TABLE(program)                                           \
	STR("\0\0\0\x0c\xff\xff\xff\xff\x01\0\x01\x7c\x0e\x0c\x0d\0" \
	    "\0\0\0\x14\0\0\0\0\0\0\x04\0\0\0\0\x20" program)

static void tables_that_are_wrong_in_epilogues_are_known(void **state)
{
	struct str exact = ARM_TABLE("\x44\x0e\x20\x8e\x01\x48\xce\0");
	struct str without_epilogue = ARM_TABLE("\x44\x0e\x20\x8e\x01\0\0\0");
	struct str large = ARM_TABLE("\x44\x0e\x90\x08\x8e\x01\x48\xce");

	assert_frame(&arch_arm, rule_for(&arch_arm, exact, 0x408), 32, -4);
	assert_false(rule_for(&arch_arm, exact, 0x408).is_for_calls);
	assert_true(rule_for(&arch_arm, without_epilogue, 0x400).is_for_calls);
	assert_true(rule_for(&arch_arm, without_epilogue, 0x408).is_for_calls);
	assert_true(rule_for(&arch_arm, large, 0x408).is_for_calls);
}

static void exidx_instructions(void **state)
{
	/* 20 bytes of locals, d8 and d9, then r4 to r7 and lr */
	struct rule rule = exidx_run(STR("\x04\xc9\x81\xab\xb0"), &arena);

	assert_frame(&arch_arm, rule, 56, -4);
	assert_int_equal(slot_of(rule, 7), -8);
	assert_frame(&arch_arm, exidx_run(STR("\xb2\x01\x84\x00"), &arena), 0x204 + 8, -4);
	assert_frame(&arch_arm, exidx_run(STR("\xb0"), &arena), 0, IN_REGISTER);
	assert_int_equal(exidx_run(STR("\x97\x84\x08"), &arena).cfa_reg, 7);
	assert_int_equal(exidx_run(STR("\x80\x00"), &arena).kind, RULE_NONE);
	assert_int_equal(exidx_run(STR("\x84"), &arena).kind, RULE_NONE);
}

static struct code_view view_of(const uint32_t *words, size_t count, size_t at, bool is_return_addr)
{
	struct str code = { (const char *)words, 4 * count };

	return (struct code_view){ .before = STR(""),
				   .after = str_skip(code, 4 * at),
				   .around = code,
				   .at = 4 * at,
				   .addr = 4 * at,
				   .form = HOST_IS_BIG_ENDIAN ? CODE_BIG_ENDIAN : 0,
				   .is_return_addr = is_return_addr,
				   .arena = &arena };
}

#define READ(arch, words, at, is_return_addr) \
	(arch).guess_rule(                    \
		(struct code_view[]){ view_of(words, ARRAY_LEN(words), at, is_return_addr) })

static void a_call_that_never_returns_does_not_borrow_the_next_frame(void **state)
{
	const uint32_t code[] = {
		0x27bdffe0, 0xafbf001c, 0x0320f809, 0, /* a frame of 32, and a call */
		0x27bdffd0, 0xafbf002c, 0x8fbf002c, 0x03e00008, 0x27bd0030, /* one of 48 */
	};

	assert_frame(&arch_mips, READ(arch_mips, code, 4, true), 32, -4);
	assert_frame(&arch_mips, READ(arch_mips, code, 4, false), 0, IN_REGISTER);
	assert_frame(&arch_mips, READ(arch_mips, code, 6, false), 48, -4);
}

static void a_prologue_does_not_borrow_the_frame_before_it(void **state)
{
	const uint32_t code[] = {
		0x27bdffe0, 0xafbf001c, 0x0320f809, 0, /* neither function returns */
		0x27bdffd0, 0xafbf002c, 0x0320f809, 0,
	};

	assert_int_equal(READ(arch_mips, code, 4, false).kind, RULE_NONE);
	assert_int_equal(READ(arch_mips, code, 5, false).kind, RULE_NONE);
	assert_frame(&arch_mips, READ(arch_mips, code, 6, false), 48, -4);
}

static void assert_framed(const struct arch *arch, struct rule rule, int size, int return_slot)
{
	assert_int_not_equal(rule.kind, RULE_NONE);
	assert_int_equal(rule.cfa_reg, arch->fp_reg);
	assert_int_equal(rule.cfa_offset, size);
	assert_int_equal(slot_of(rule, arch->pc_reg), return_slot);
}

static void a_slot_is_not_read_before_it_is_filled(void **state)
{
	const uint32_t code[] = {
		0x27bdffe0, 0xafbe0018, 0x03a0f025, /* a frame of 32, and s8 points to it */
		0xafb00014, 0x10800003, 0xafbf001c, /* s0 is saved, and ra in a delay slot */
		0x0320f809, 0x00000000,             /* a call */
		0x03c0e825, 0x8fbf001c, 0x8fbe0018, 0x8fb00014, 0x03e00008, 0x27bd0020,
	};

	assert_framed(&arch_mips, READ(arch_mips, code, 3, false), 32, IN_REGISTER);
	assert_int_equal(slot_of(READ(arch_mips, code, 3, false), 16), NOWHERE);
	assert_framed(&arch_mips, READ(arch_mips, code, 4, false), 32, IN_REGISTER);
	assert_int_equal(slot_of(READ(arch_mips, code, 4, false), 16), -12);
	assert_framed(&arch_mips, READ(arch_mips, code, 6, false), 32, -4);
}

static void a_spill_of_the_link_register_is_no_save(void **state)
{
	const uint32_t code[] = {
		0xe92d4800, 0xe28db004, 0xe24dd008, /* push {fp, lr}; add fp, sp, #4; sub sp, #8 */
		0xe1a0e000, 0xe58de004,             /* mov lr, r0; str lr, [sp, #4] */
		0xe24bd004, 0xe8bd8800,             /* sub sp, fp, #4; pop {fp, pc} */
	};

	assert_framed(&arch_arm, READ(arch_arm, code, 4, false), 4, -4);
}

static void lazy_binding_on_mips_returns_to_the_caller_of_its_stub(void **state)
{
	/* lw t9, -32752(gp); move t7, ra; jalr t9; li t8, 29 */
	const uint32_t stub[] = { 0x8f998010, 0x03e07825, 0x0320f809, 0x2418001d };
	/* A frame of 40, where t7 is saved, a call, and then ra comes from that slot. */
	const uint32_t binder[] = { 0x27bdffd8, 0xafaf0024, 0x04110039, 0,
				    0x8fbf0024, 0x27bd0028, 0x03200008, 0 };
	const unsigned t7 = 15;

	for (size_t at = 0; at < 3; at++) {
		struct rule rule = READ(arch_mips, stub, at, false);

		assert_frame(&arch_mips, rule, 0, IN_REGISTER);
		assert_int_equal(rule.computed[0].source, at < 2 ? arch_mips.ra_reg : t7);
	}
	for (size_t at = 0; at < 2; at++) {
		struct rule rule = READ(arch_mips, binder, at, false);

		assert_frame(&arch_mips, rule, at ? 40 : 0, IN_REGISTER);
		assert_int_equal(rule.computed[0].source, t7);
	}
	assert_frame(&arch_mips, READ(arch_mips, binder, 4, true), 40, -4);
}

/* The rule after a call, in a function that is known to start with the code. */
static struct rule read_named(const struct arch *arch, struct code_view view)
{
	view.before = str_take(view.around, view.at);
	view.start_is_known = true;
	return arch->guess_rule(&view);
}

#define READ_NAMED(arch, words, at) read_named(&(arch), view_of(words, ARRAY_LEN(words), at, true))

static void mcount_pops_what_its_caller_pushed(void **state)
{
	const uint32_t mips[] = {
		0x27bdffe0, 0xafbf001c, 0x03e00825, 0x27bdfff8, /* 32; move at, ra; 8 more */
		0x0320f809, 0,          0x0320f809, 0,          /* _mcount, and another call */
		0x8fbf001c, 0x03e00008, 0x27bd0020,
	};
	const uint32_t mips_mcount[] = {
		0x27bdffd0, 0xafa10010, 0xafbf0014, 0x0411000d, 0, /* 48; at and ra are saved */
		0x8fbf0014, 0x8fa10010, 0x27bd0038, 0x03e00008, 0x0020f825, /* 56; move ra, at */
	};
	/* push {r4, lr}; push {lr}; two calls; pop {r4, pc} */
	const uint32_t arm[] = { 0xe92d4010, 0xe52de004, 0xeb000010, 0xeb000020, 0xe8bd8010 };
	/* push {r0-r3, lr}; a call; pop {r0-r3, ip, lr}; bx ip */
	const uint32_t arm_mcount[] = { 0xe92d400f, 0xeb000010, 0xe8bd500f, 0xe12fff1c };

	assert_frame(&arch_mips, READ(arch_mips, mips, 2, false), 32, -4);
	assert_frame(&arch_mips, READ_NAMED(arch_mips, mips, 8), 32, -4);
	assert_frame(&arch_mips, READ(arch_mips, mips_mcount, 5, false), 56, -36);
	assert_frame(&arch_mips, READ_NAMED(arch_mips, mips_mcount, 5), 56, -36);
	assert_frame(&arch_arm, READ(arch_arm, arm, 1, false), 8, -4);
	assert_frame(&arch_arm, READ_NAMED(arch_arm, arm, 4), 8, -4);
	assert_frame(&arch_arm, READ(arch_arm, arm_mcount, 2, false), 24, -8);
	assert_frame(&arch_arm, READ_NAMED(arch_arm, arm_mcount, 2), 24, -8);
}

static void a_call_to_the_next_instruction_is_none(void **state)
{
	/* move at, ra; bal 1f; nop; 1: move ra, at; jr ra */
	const uint32_t code[] = { 0x03e00825, 0x04110001, 0, 0x0020f825, 0x03e00008, 0 };

	assert_frame(&arch_mips, READ(arch_mips, code, 0, false), 0, IN_REGISTER);
}

/* push {lr}; a call to the callee, which is given as a word; pop {pc} */
static struct rule before_call_to(uint32_t callee)
{
	const uint32_t code[] = { 0xe52de004, 0xeb000000, 0xe49df004, callee, 0xe12fff1e };

	return READ(arch_arm, code, 1, false);
}

/* The same in Thumb, with the second half of a bl or a blx. */
static struct rule before_thumb_call_to(uint16_t call, uint32_t callee)
{
	const uint16_t halves[] = { 0xb500, 0xf000, call, 0xbd00 };
	uint32_t code[] = { 0, 0, callee };
	struct code_view view = view_of(code, ARRAY_LEN(code), 0, false);

	memcpy(code, halves, sizeof(halves));
	view.form |= CODE_THUMB;
	view.addr = view.at = 2;
	return arch_arm.guess_rule(&view);
}

static void a_helper_called_after_a_lone_push_is_not_mcount(void **state)
{
	/* These start as __libc_do_syscall and __aeabi_read_tp do. */
	assert_frame(&arch_arm, before_call_to(0xe92d4080), 4, -4);
	assert_frame(&arch_arm, before_call_to(0xe3e00a0f), 4, -4);
	assert_frame(&arch_arm, before_thumb_call_to(0xf801, 0xb580b580), 4, -4);
	assert_frame(&arch_arm, before_thumb_call_to(0xe802, 0xe3e00a0f), 4, -4);
	/* And these as mcount and a stub. */
	assert_frame(&arch_arm, before_call_to(0xe92d400f), 8, -4);
	assert_frame(&arch_arm, before_call_to(0xe28fc600), 8, -4);
	assert_frame(&arch_arm, before_thumb_call_to(0xf801, 0xb50fb50f), 8, -4);
	assert_frame(&arch_arm, before_thumb_call_to(0xe802, 0xe28fc600), 8, -4);
}

static void a_spill_of_t7_makes_no_return_of_a_switch(void **state)
{
	const uint32_t code[] = {
		0x27bdffe0, 0xafbf001c, /* 32, with ra */
		0xafaf0010, 0x8faf0010, /* t7 is spilt, and loaded again */
		0x00400008, 0,          /* jr v0 */
		0x8fbf001c, 0x03e00008, 0x27bd0020,
	};

	assert_frame(&arch_mips, read_named(&arch_mips, view_of(code, ARRAY_LEN(code), 2, false)),
		     32, -4);
}

static void paths_that_disagree_give_no_rule(void **state)
{
	/* popeq {r4, pc}; pop {r4, r5, r6, pc} */
	const uint32_t code[] = { 0x08bd8010, 0xe8bd8070 };

	assert_int_equal(READ(arch_arm, code, 0, false).kind, RULE_NONE);
	assert_frame(&arch_arm, READ(arch_arm, code, 1, false), 16, -4);
}

static void arm_code_with_many_conditions_is_not_taken_for_thumb(void **state)
{
	/* Thumb, and then a loop that fills memory. */
	const uint32_t code[] = { 0x4604b510, 0x60236803, 0x46206823, 0xbd104619, 0xe1a03000,
				  0xe3520008, 0xe20110ff, 0xe1811401, 0xe1811801, 0xe2522008,
				  0xe3130003, 0xe1a0c001, 0x28a31002, 0x22522008, 0x28a31002,
				  0x22522008, 0x28a31002, 0x2afffff7, 0xe12fff1e, 0x4604b510,
				  0x60236803, 0x46206823, 0xbd104619 };

	for (size_t at = 0; at < ARRAY_LEN(code); at++) {
		struct code_view view = view_of(code, ARRAY_LEN(code), at, false);

		assert_int_equal(arch_arm.seems_thumb(&view), at < 4 || at > 18);
	}
}

static void floating_point_code_is_told_apart(void **state)
{
	uint32_t arm[40], thumb[40];

	/* vmla.f64 d0, d1, d2 throughout. In Thumb it straddles the words, around two movs. */
	for (size_t i = 0; i < ARRAY_LEN(arm); i++)
		arm[i] = thumb[i] = 0xee010b02;
	thumb[19] = 0x46200b02;
	thumb[20] = 0xee014620;

	struct code_view arm_view = view_of(arm, ARRAY_LEN(arm), 20, false);
	struct code_view thumb_view = view_of(thumb, ARRAY_LEN(thumb), 20, false);
	assert_false(arch_arm.seems_thumb(&arm_view));
	assert_true(arch_arm.seems_thumb(&thumb_view));
}

static void signatures_are_stripped_by_the_width_of_addresses(void **state)
{
	assert_int_equal(address_without_signature(0x002daaaa12345678, 0xffff80000000),
			 0xaaaa12345678);
	assert_int_equal(address_without_signature(0x002d7fd512345678, 0x7f80000000), 0x5512345678);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_of_a_big_endian_table),
		cmocka_unit_test(a_cut_table_gives_no_rule),
		cmocka_unit_test(tables_that_are_wrong_in_epilogues_are_known),
		cmocka_unit_test(exidx_instructions),
		cmocka_unit_test(a_call_that_never_returns_does_not_borrow_the_next_frame),
		cmocka_unit_test(a_prologue_does_not_borrow_the_frame_before_it),
		cmocka_unit_test(a_slot_is_not_read_before_it_is_filled),
		cmocka_unit_test(a_spill_of_the_link_register_is_no_save),
		cmocka_unit_test(lazy_binding_on_mips_returns_to_the_caller_of_its_stub),
		cmocka_unit_test(mcount_pops_what_its_caller_pushed),
		cmocka_unit_test(a_call_to_the_next_instruction_is_none),
		cmocka_unit_test(a_helper_called_after_a_lone_push_is_not_mcount),
		cmocka_unit_test(a_spill_of_t7_makes_no_return_of_a_switch),
		cmocka_unit_test(paths_that_disagree_give_no_rule),
		cmocka_unit_test(arm_code_with_many_conditions_is_not_taken_for_thumb),
		cmocka_unit_test(floating_point_code_is_told_apart),
		cmocka_unit_test(signatures_are_stripped_by_the_width_of_addresses),
	};
	int status = cmocka_run_group_tests(tests, NULL, NULL);

	arena_deinit(&arena);
	return status;
}
