/* Call-frame tables of x86-64, built here by hand. */
#include "lib/base/host.h"
#include "tests/unit/unit.h"

#include "record/cfi/frame_program.h"

#define NO_RULE (-1)

/* .debug_frame for 32 bytes from the odd address 0x401, with 16 bytes of instructions. */
#define TABLE(program)                                                             \
	STR("\x10\0\0\0\xff\xff\xff\xff\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01\0\0" \
	    "\x24\0\0\0\0\0\0\0\x01\x04\0\0\0\0\0\0\x20\0\0\0\0\0\0\0" program)

static int frame_size(struct str bytes, uint64_t addr)
{
	struct frame_table table = {
		.bytes = bytes, .header = STR(""), .swap = HOST_IS_BIG_ENDIAN, .address_size = 8
	};
	struct arena arena = { 0 };
	struct rule rule = frame_program_rule(&table, &arch_x86_64, addr, &arena);

	frame_table_deinit(&table);
	arena_deinit(&arena);
	assert_false(rule.is_for_calls);
	return rule.kind == RULE_NONE ? NO_RULE : rule.cfa_offset;
}

static void a_function_may_start_at_an_odd_address(void **state)
{
	struct str table = TABLE("\x41\x0e\x10\0\0\0\0\0\0\0\0\0\0\0\0\0");

	assert_int_equal(frame_size(table, 0x400), NO_RULE);
	assert_int_equal(frame_size(table, 0x401), 8);
	assert_int_equal(frame_size(table, 0x402), 16);
	assert_int_equal(frame_size(table, 0x420), 16);
	assert_int_equal(frame_size(table, 0x421), NO_RULE);
}

static void a_row_may_give_its_address_whole(void **state)
{
	struct str table = TABLE("\x01\x09\x04\0\0\0\0\0\0\x0e\x20\x42\x0e\x30\0\0");

	assert_int_equal(frame_size(table, 0x408), 8);
	assert_int_equal(frame_size(table, 0x409), 32);
	assert_int_equal(frame_size(table, 0x40a), 32);
	assert_int_equal(frame_size(table, 0x40b), 48);
}

static void a_register_that_the_cpu_lacks_is_passed_over(void **state)
{
	struct str table = TABLE("\x07\xe7\xff\xfd\x79\x0e\x20\0\0\0\0\0\0\0\0\0");

	assert_int_equal(frame_size(table, 0x401), 32);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_may_start_at_an_odd_address),
		cmocka_unit_test(a_row_may_give_its_address_whole),
		cmocka_unit_test(a_register_that_the_cpu_lacks_is_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
