/* The option parser. */
#include "lib/cli/options.h"
#include "tests/unit/unit.h"

static bool flag;
static uint32_t count;
static struct error err;

static const struct option_spec table[] = {
	{ "flag", 'f', NULL, "set the flag", option_true, &flag },
	{ "count", 'c', "N", "set the count", option_count, &count },
	{ "colour", 0, NULL, NULL, option_ignore, NULL },
	{ 0 },
};
static const struct option_spec *const tables[] = { table, NULL };

static int parse(bool stop_at_operand, char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	flag = false;
	count = 0;
	return options_parse(tables, stop_at_operand, argc, argv, &err);
}

static void options_may_follow_files_but_not_a_command(void **state)
{
	char *argv[] = { "tool", "file", "-fc3", "--", "-c4", NULL };

	assert_int_equal(parse(true, argv), 1);
	assert_false(flag);
	assert_int_equal(parse(false, argv), 3);
	assert_true(flag);
	assert_int_equal(count, 3);
	assert_string_equal(argv[3], "file");
	assert_string_equal(argv[4], "-c4");
}

static void a_wrong_call_names_the_option(void **state)
{
	static char *const cases[][2] = {
		{ "-x", "unknown option '-x'" },
		{ "--co", "unknown or ambiguous option '--co'" },
		{ "--flag=1", "--flag takes no value" },
		{ "-c", "--count needs a value, N" },
		{ "--count=0", "--count '0': expected a whole number from 1 to 2147483647" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_int_equal(parse(false, (char *[]){ "tool", cases[i][0], NULL }), -1);
		assert_string_equal(err.text, cases[i][1]);
	}
}

static void a_wrong_choice_lists_the_right_ones(void **state)
{
	static const char *const choices[] = { "a", "b", "c", NULL };

	assert_int_equal(option_choose("c", choices, &err), 2);
	assert_int_equal(option_choose("d", choices, &err), -1);
	assert_string_equal(err.text, "expected a, b or c");
}

static void help_lists_all_but_hidden_options(void **state)
{
	struct buf help = { 0 };

	options_describe(tables, &help);
	assert_str_is(buf_str(&help), "  -f, --flag                set the flag\n"
				      "  -c, --count N             set the count\n");
	buf_deinit(&help);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_may_follow_files_but_not_a_command),
		cmocka_unit_test(a_wrong_call_names_the_option),
		cmocka_unit_test(a_wrong_choice_lists_the_right_ones),
		cmocka_unit_test(help_lists_all_but_hidden_options),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
