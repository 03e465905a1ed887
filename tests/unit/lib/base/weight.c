/* Exact weights. */
#include "lib/base/weight.h"
#include "tests/unit/unit.h"

static void check_reads_as(const char *text, const char *expected)
{
	struct buf buf = { 0 };
	struct weight weight;

	assert_int_equal(weight_parse(str_from(text), &weight), WEIGHT_VALID);
	weight_format(&buf, weight);
	assert_str_is(buf_str(&buf), expected);
	buf_deinit(&buf);
}

static void every_spelling_is_read(void **state)
{
	check_reads_as("007", "7");
	check_reads_as("12.50", "12.5");
	check_reads_as(".05", "0.05");
	check_reads_as("3.", "3");
	check_reads_as("1.25e+06", "1250000");
	check_reads_as("15E-3", "0.015");
	check_reads_as("0e+999", "0");
	check_reads_as("0.0000000000000000019", "0.000000000000000001");
	check_reads_as("18446744073709551615.5", "18446744073709551615.5");
}

static void other_words_are_not_weights(void **state)
{
	static const char *const words[] = { "",     ".",   "--1", "-",    "+1",  "1,5", "1.2.3",
					     "12e4", "1e+", "e+1", "0x10", "nan", "1 " };
	struct weight weight;

	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		assert_int_equal(weight_parse(str_from(words[i]), &weight), WEIGHT_NOT_A_NUMBER);
	assert_int_equal(weight_parse(STR("18446744073709551616"), &weight), WEIGHT_TOO_LARGE);
	assert_int_equal(weight_parse(STR("2e+19"), &weight), WEIGHT_TOO_LARGE);
	assert_int_equal(weight_parse(STR("-1"), &weight), WEIGHT_NEGATIVE);
	assert_int_equal(weight_parse(STR("-.5"), &weight), WEIGHT_NEGATIVE);
	assert_int_equal(weight_parse(STR("-2e+19"), &weight), WEIGHT_NEGATIVE);
	assert_int_equal(weight_parse(STR("-0.0"), &weight), WEIGHT_VALID);
}

static void a_carry_can_overflow(void **state)
{
	struct weight half = { 0, WEIGHT_ONE / 2 };
	struct weight sum = { UINT64_MAX - 1, WEIGHT_ONE / 2 };

	assert_true(weight_add(&sum, half));
	assert_int_equal(weight_compare(sum, weight_of(UINT64_MAX)), 0);
	assert_true(weight_add(&sum, half));
	assert_false(weight_add(&sum, half));
}

static void text_and_the_order_of_adding_lose_nothing(void **state)
{
	struct weight weights[1000], forward = { 0 }, backward = { 0 };
	struct buf text = { 0 };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_LEN(weights); i++) {
		struct weight weight = weight_of(random_below(&seed, INT32_MAX));

		weight.fraction = random_below(&seed, 1000000000);
		weight.fraction *= random_below(&seed, 1000000000);
		text.len = 0;
		weight_format(&text, weight);
		assert_int_equal(weight_parse(buf_str(&text), &weights[i]), WEIGHT_VALID);
		assert_true(weight_add(&forward, weight));
	}
	for (size_t i = ARRAY_LEN(weights); i--;)
		assert_true(weight_add(&backward, weights[i]));
	assert_int_equal(weight_compare(forward, backward), 0);
	buf_deinit(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_is_read),
		cmocka_unit_test(other_words_are_not_weights),
		cmocka_unit_test(a_carry_can_overflow),
		cmocka_unit_test(text_and_the_order_of_adding_lose_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
