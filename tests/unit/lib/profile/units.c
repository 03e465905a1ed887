#include "tests/unit/unit.h"

#include "lib/profile/units.h"

static void check_amount(struct units units, const char *weight_text, const char *expected)
{
	struct buf text = { 0 };
	struct weight weight;

	assert_int_equal(weight_parse(str_from(weight_text), &weight), WEIGHT_VALID);
	units_add_amount(&text, &units, weight);
	assert_str_is(buf_str(&text), expected);
	buf_deinit(&text);
}

static void check_share(double share, const char *expected)
{
	struct buf text = { 0 };

	units_add_share(&text, share);
	assert_str_is(buf_str(&text), expected);
	buf_deinit(&text);
}

static void counts_are_exact(void **state)
{
	struct units units = { SCALE_COUNT, "samples", .factor = 1 };

	check_amount(units, "1", "1 sample");
	check_amount(units, "18446744073709551615", "18,446,744,073,709,551,615 samples");
	check_amount(units, "1234.5", "1,234.5 samples");
	check_amount(units, "1.999", "2 samples");
	check_amount(units, "0.00123", "0.00123 samples");
	units.factor = 1e6;
	check_amount(units, "18446744073709551615", "1.84e+25 samples");
}

static void time_comes_with_samples(void **state)
{
	struct units units = { SCALE_TIME, "ns", 1, 1 / 1003009.0, true };

	check_amount(units, "1206619827", "1.21 s, 1,203 samples");
	check_amount(units, "1003009", "1.00 ms, 1 sample");
	units.samples_are_exact = false;
	check_amount(units, "12", "12 ns, ≈1 sample");
}

static void bytes_have_binary_prefixes(void **state)
{
	struct units units = { SCALE_BYTES, "bytes", .factor = 1 };

	check_amount(units, "1023", "1,023 bytes");
	check_amount(units, "1536", "1.50 KiB");
	check_amount(units, "1048575", "1.00 MiB");
	check_amount(units, "18446744073709551615", "16.0 EiB");
}

static void shares_never_round_to_all_or_nothing(void **state)
{
	check_share(1, "100%");
	check_share(0.99996, ">99.9%");
	check_share(0.342, "34.2%");
	check_share(0.09999, "10.0%");
	check_share(0.0305, "3.05%");
	check_share(0.00001, "<0.01%");
	check_share(0, "0%");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_are_exact),
		cmocka_unit_test(time_comes_with_samples),
		cmocka_unit_test(bytes_have_binary_prefixes),
		cmocka_unit_test(shares_never_round_to_all_or_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
