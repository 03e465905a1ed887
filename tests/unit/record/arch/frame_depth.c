/* Following a function's code to find how far its frame pointer is from its stack pointer. */
#include "tests/unit/unit.h"

#include "lib/base/buf.h"
#include "record/arch/x86_64_decode.h"
#include "record/arch/x86_64_frame.h"

#define PROLOGUE "\x55\x48\x89\xe5"
#define SUB_32 "\x48\x83\xec\x20"
#define ADD_16 "\x48\x83\xc4\x10"
#define ALLOCA "\x48\x29\xc4"
#define PUSH_RBX "\x53"
#define PUSH_RAX "\x50"
#define CALL "\xe8\x00\x10\x00\x00"
#define JUMP_BY_TABLE "\xff\xe0"
#define LEAVE_AND_RET "\xc9\xc3"
#define UNKNOWN (-1)

static bool after_the_prologue(void *context, size_t at)
{
	return at >= STR(PROLOGUE).len;
}

static int64_t depth_between(struct str before, struct str after, bool has_cfi)
{
	struct buf code = { 0 };

	buf_add(&code, before);
	buf_add(&code, after);

	int64_t depth = x86_frame_depth(&(struct frame_query){
		buf_str(&code), before.len, has_cfi ? after_the_prologue : NULL, NULL });
	buf_deinit(&code);
	return depth;
}

#define assert_depth(before, after, expected)                                                 \
	assert_int_equal(depth_between(STR(PROLOGUE before), STR(after LEAVE_AND_RET), true), \
			 expected)

static void saved_registers_locals_and_arguments_count(void **state)
{
	assert_depth(CALL, "", 0);
	assert_depth(PUSH_RBX SUB_32 CALL, "", 40);
	assert_depth(SUB_32 PUSH_RAX PUSH_RAX CALL, ADD_16, 48);
	assert_depth(SUB_32 PUSH_RAX PUSH_RAX CALL ADD_16 CALL, "", 32);
	assert_depth("\x48\x83\xc4\x80" CALL, "", 128);    /* add $-128,%rsp */
	assert_depth("\x48\x8d\x64\x24\xe8" CALL, "", 24); /* lea -24(%rsp),%rsp */
}

static void an_epilogue_on_another_path_does_not_count(void **state)
{
	assert_depth(SUB_32 "\x74\x06" ADD_16 "\x5d\xc3" CALL, "", 32);
}

static void a_size_that_varies_is_unknown(void **state)
{
	assert_depth(ALLOCA CALL, "", UNKNOWN);
	assert_depth("\x48\x83\xe4\xe0" CALL, "", UNKNOWN); /* and $-32,%rsp */
	assert_depth("\x74\x04" SUB_32 CALL, "", UNKNOWN);
	/* In a loop, what comes after the call comes before it too. */
	assert_depth(CALL, ALLOCA "\x75\xf6", UNKNOWN);
	assert_depth(SUB_32 CALL, ALLOCA, 32);
}

static void cases_of_a_switch_are_followed(void **state)
{
	assert_depth(SUB_32 JUMP_BY_TABLE LEAVE_AND_RET "\x90" CALL, "", 32);
	assert_depth(SUB_32 "\x74\x05" JUMP_BY_TABLE ALLOCA CALL, "", UNKNOWN);
}

static void code_that_the_prologue_does_not_reach_is_unknown(void **state)
{
	assert_depth(SUB_32 LEAVE_AND_RET CALL, "", UNKNOWN);
	assert_depth(SUB_32 "\x06" CALL, "", UNKNOWN);
}

static void without_cfi_a_callee_may_pop_its_arguments(void **state)
{
	struct str end = STR(LEAVE_AND_RET);

	assert_int_equal(depth_between(STR(PROLOGUE PUSH_RBX SUB_32 CALL), end, false), 40);
	assert_int_equal(depth_between(STR(PROLOGUE PUSH_RAX CALL CALL), end, false), UNKNOWN);
}

static void instructions_have_their_lengths(void **state)
{
	const struct str all[] = {
		STR("\x48\xb8\x48\x89\xe5\x50\x50\x50\x50\x50"),         /* movabs */
		STR("\x66\xc7\x44\x24\x02\x01\x00"),                     /* movw $1,2(%rsp) */
		STR("\x48\xc7\x04\x25\x00\x00\x00\x00\x01\x00\x00\x00"), /* movq $1,0 */
		STR("\xf7\x05\x00\x00\x00\x00\x01\x00\x00\x00"),         /* testl $1,0(%rip) */
		STR("\xf7\xd8"),                                         /* neg */
		STR("\xf3\x0f\x1e\xfa"),                                 /* endbr64 */
		STR("\x66\x0f\x3a\x0f\xc1\x08"),                         /* palignr */
		STR("\xc5\xf8\x77"),                                     /* vzeroupper */
		STR("\xc4\xe3\x7d\x39\xc1\x01"),                         /* vextracti128 */
		STR("\x62\xe1\xfe\x28\x6f\x46\x01"),                     /* vmovdqu64 */
	};
	struct x86_instruction op;

	for (size_t i = 0; i < ARRAY_LEN(all); i++) {
		assert_true(x86_decode(all[i], &op));
		assert_int_equal(op.len, all[i].len);
		assert_false(x86_decode(str_take(all[i], all[i].len - 1), &op));
	}
}

static void any_bytes_are_safe(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 5000; round++) {
		char code[64] = PROLOGUE;
		size_t at = random_below(&seed, sizeof(code));

		for (size_t i = STR(PROLOGUE).len; i < sizeof(code); i++)
			code[i] = (char)random_below(&seed, 256);
		assert_true(depth_between((struct str){ code, at },
					  (struct str){ code + at, sizeof(code) - at },
					  round % 2) >= UNKNOWN);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saved_registers_locals_and_arguments_count),
		cmocka_unit_test(an_epilogue_on_another_path_does_not_count),
		cmocka_unit_test(a_size_that_varies_is_unknown),
		cmocka_unit_test(cases_of_a_switch_are_followed),
		cmocka_unit_test(code_that_the_prologue_does_not_reach_is_unknown),
		cmocka_unit_test(without_cfi_a_callee_may_pop_its_arguments),
		cmocka_unit_test(instructions_have_their_lengths),
		cmocka_unit_test(any_bytes_are_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
