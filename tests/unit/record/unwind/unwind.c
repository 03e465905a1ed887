/* The walk, on stacks built here. Their code is anonymous memory, so steps are by frame pointer. */
#include "tests/unit/unit.h"

#include <dwarf.h>

#include "record/cfi/expression.h"
#include "record/unwind/unwind.h"

#define CODE 0x400000
#define STACK 0x7000000
#define SLOT(n) (STACK + 8 * (n))

struct walk {
	enum stack_end end;
	size_t depth;
	uint64_t outermost_addr;
};

static struct walk walk_words(const uint64_t *words, size_t count, uint64_t fp, uint64_t window)
{
	const struct arch *arch = &arch_x86_64;
	struct sites sites = { .arch = arch };
	struct unwind_context context = { &unwinder_rules, .sites = &sites };
	struct sample_event sample = { .stack = { (const char *)words, 8 * count },
				       .window = window };
	struct address_space space = { 0 };
	struct modules modules;
	site_list frames = { 0 };

	modules_init(&modules);
	address_space_map(&space, (struct mapping){ CODE, CODE + 0x1000, 0, modules.anonymous });
	registers_set(&sample.regs, arch->pc_reg, CODE);
	registers_set(&sample.regs, arch->sp_reg, STACK);
	registers_set(&sample.regs, arch->fp_reg, fp);

	struct walk walk = { .end = unwind_stack(&context, &space, &sample, &frames).end };
	walk.depth = frames.count;
	walk.outermost_addr = frames.count ? vec_last(&frames)->addr : 0;
	vec_deinit(&frames);
	address_space_deinit(&space);
	sites_deinit(&sites);
	modules_deinit(&modules);
	return walk;
}

static void frame_pointer_cycle_ends_the_walk(void **state)
{
	const uint64_t stack[] = { SLOT(0), CODE + 0x10 };
	struct walk walk = walk_words(stack, 2, SLOT(0), 16);

	assert_int_equal(walk.end, END_NO_RULE);
	assert_int_equal(walk.depth, 2);
	assert_int_equal(walk.outermost_addr, CODE + 0x0f);
}

static void address_outside_the_code_is_no_frame(void **state)
{
	const uint64_t stack[] = { SLOT(2), CODE + 0x10, 0, 0x1234 };
	struct walk walk = walk_words(stack, 4, SLOT(0), 32);

	assert_int_equal(walk.end, END_NO_RULE);
	assert_int_equal(walk.depth, 2);
}

static void zero_frame_pointer_is_not_taken_for_the_root(void **state)
{
	const uint64_t stack[] = { 0, 0 };

	assert_int_equal(walk_words(stack, 2, 0, 16).end, END_NO_RULE);
}

static void short_copy_is_a_hole_and_full_one_a_window(void **state)
{
	const uint64_t stack[] = { SLOT(4), CODE + 0x10 };

	assert_int_equal(walk_words(stack, 2, SLOT(0), 16).end, END_WINDOW);
	assert_int_equal(walk_words(stack, 2, SLOT(0), 4096).end, END_HOLE);
}

static void any_stack_ends_within_its_size(void **state)
{
	uint64_t seed = 1, stack[64];

	for (int round = 0; round < 2000; round++) {
		for (size_t i = 0; i < ARRAY_LEN(stack); i++)
			stack[i] = random_below(&seed, 2) ? SLOT(random_below(&seed, 70))
							  : CODE + random_below(&seed, 0x1100);
		assert_in_range(walk_words(stack, 64, SLOT(0), 512).depth, 1, 64);
	}
}

static bool evaluate(const Dwarf_Op *ops, size_t count, uint64_t pc, uint64_t *ret)
{
	const uint64_t words[] = { 11, 22 };
	struct stack_copy stack = { .start_addr = STACK,
				    .bytes = { (const char *)words, sizeof(words) } };
	struct registers regs = { 0 };
	struct arena arena = { 0 };

	registers_set(&regs, arch_x86_64.sp_reg, STACK);
	registers_set(&regs, arch_x86_64.pc_reg, pc);

	bool is_valid =
		expression_evaluate(expression_copy(&arena, ops, count), &regs, &stack, 0, ret);
	arena_deinit(&arena);
	return is_valid;
}

static void plt_expression_depends_on_the_place_in_the_stub(void **state)
{
	const Dwarf_Op ops[] = { { .atom = DW_OP_breg7, .number = 8 },
				 { .atom = DW_OP_breg16 },
				 { .atom = DW_OP_lit15 },
				 { .atom = DW_OP_and },
				 { .atom = DW_OP_lit11 },
				 { .atom = DW_OP_ge },
				 { .atom = DW_OP_lit3 },
				 { .atom = DW_OP_shl },
				 { .atom = DW_OP_plus } };
	uint64_t cfa;

	assert_true(evaluate(ops, ARRAY_LEN(ops), CODE + 6, &cfa));
	assert_int_equal(cfa, STACK + 8);
	assert_true(evaluate(ops, ARRAY_LEN(ops), CODE + 11, &cfa));
	assert_int_equal(cfa, STACK + 16);
}

static void expression_reads_the_stack_and_reorders(void **state)
{
	const Dwarf_Op ops[] = { { .atom = DW_OP_lit2 },
				 { .atom = DW_OP_breg7, .number = 8 },
				 { .atom = DW_OP_deref },
				 { .atom = DW_OP_swap },
				 { .atom = DW_OP_minus } };
	uint64_t value;

	assert_true(evaluate(ops, ARRAY_LEN(ops), CODE, &value));
	assert_int_equal(value, 20);
}

static void bad_expressions_fail(void **state)
{
	const Dwarf_Op endless = { .atom = DW_OP_skip, .number = (uint64_t)-3 };
	const Dwarf_Op no_operands = { .atom = DW_OP_plus };
	const Dwarf_Op unknown_register = { .atom = DW_OP_breg3 };
	const Dwarf_Op past_the_copy[] = { { .atom = DW_OP_breg7, .number = 9 },
					   { .atom = DW_OP_deref } };
	uint64_t value;

	assert_false(evaluate(&endless, 1, CODE, &value));
	assert_false(evaluate(&no_operands, 1, CODE, &value));
	assert_false(evaluate(&unknown_register, 1, CODE, &value));
	assert_false(evaluate(past_the_copy, 2, CODE, &value));
}

static bool ends_with_call(struct str code)
{
	return arch_x86_64.ends_with_call(code, 0);
}

static void calls_are_recognised_from_behind(void **state)
{
	assert_true(ends_with_call(STR("\x90\xe8\x01\x02\x03\x04")));
	assert_true(ends_with_call(STR("\x90\x41\xff\xd4")));
	assert_true(ends_with_call(STR("\xff\x50\x10")));
	assert_true(ends_with_call(STR("\xff\x15\x01\x02\x03\x04")));
	assert_true(ends_with_call(STR("\xff\x14\xc5\x01\x02\x03\x04")));
	assert_false(ends_with_call(STR("\x90\x90\x90\x90\xff\xe0")));
	assert_false(ends_with_call(STR("\xe9\x01\x02\x03\x04")));
	assert_false(ends_with_call(STR("")));
}

static void signal_trampoline_without_cfi_is_known_by_its_code(void **state)
{
	struct code_view code = { .before = STR(""),
				  .after = STR("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"),
				  .is_return_addr = true };
	struct rule rule = arch_x86_64.guess_rule(&code);

	assert_true(rule.is_signal_frame);
	assert_int_equal(rule.saved_count, 17);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frame_pointer_cycle_ends_the_walk),
		cmocka_unit_test(address_outside_the_code_is_no_frame),
		cmocka_unit_test(zero_frame_pointer_is_not_taken_for_the_root),
		cmocka_unit_test(short_copy_is_a_hole_and_full_one_a_window),
		cmocka_unit_test(any_stack_ends_within_its_size),
		cmocka_unit_test(plt_expression_depends_on_the_place_in_the_stub),
		cmocka_unit_test(expression_reads_the_stack_and_reorders),
		cmocka_unit_test(bad_expressions_fail),
		cmocka_unit_test(calls_are_recognised_from_behind),
		cmocka_unit_test(signal_trampoline_without_cfi_is_known_by_its_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
