#include "tests/unit/unit.h"

#include <math.h>

#include "flamegraph/model/change_color.h"

#define ROUNDS 4000

/* Of a Poisson distribution, by counting exponential waits. */
static uint64_t random_count(uint64_t *seed, double mean)
{
	uint64_t count = 0;

	while ((mean += log((random_below(seed, 1 << 30) + 0.5) / (1 << 30))) > 0)
		count++;
	return count;
}

/* The share of pairs of runs in which a frame gets a colour. */
static double colored_share(double samples_before, uint64_t periods_before, double growth)
{
	struct noise noise = { (double)periods_before, 1, 0 };
	double samples_after = samples_before * (double)periods_before * growth;
	uint64_t seed = 7;
	int colored = 0;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t before = random_count(&seed, samples_before) * periods_before;
		uint64_t after = random_count(&seed, samples_after);

		colored +=
			change_is_clear(change_judge(&noise, weight_of(before), weight_of(after)));
	}
	return (double)colored / ROUNDS;
}

static void chance_is_seldom_colored_at_any_count_or_rate(void **state)
{
	static const double means[] = { 0.1, 1, 3, 10, 30 };

	for (size_t i = 0; i < ARRAY_LEN(means); i++) {
		assert_true(colored_share(means[i], 1, 1) < 0.005);
		assert_true(colored_share(means[i], 20, 1) < 0.005);
	}
}

static void real_changes_are_colored(void **state)
{
	assert_true(colored_share(70, 1, 2) > 0.95);
	assert_true(colored_share(15, 1, 0) > 0.9);
}

static void shares_are_tested_as_shares(void **state)
{
	struct weight before = weight_of(3600), after = weight_of(3720);

	assert_int_equal(change_judge(&(struct noise){ 1, 1, 0 }, before, after).verdict,
			 VERDICT_NOISE);
	assert_int_equal(change_judge(&(struct noise){ 1, 1, 4000 }, before, after).verdict,
			 VERDICT_GREW);
}

/* Linear RGB as it is seen: Machado, Oliveira and Fernandes (2009), at full severity. */
static const double visions[][3][3] = {
	{ { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
	/* protanopia, deuteranopia and tritanopia */
	{ { 0.152, 1.053, -0.205 }, { 0.115, 0.786, 0.099 }, { -0.004, -0.048, 1.052 } },
	{ { 0.367, 0.861, -0.228 }, { 0.280, 0.673, 0.047 }, { -0.012, 0.043, 0.969 } },
	{ { 1.256, -0.077, -0.179 }, { -0.078, 0.931, 0.148 }, { 0.005, 0.691, 0.304 } },
};

struct lab {
	double l, a, b;
};

static struct lab seen_as(const double vision[3][3], color c)
{
	static const double to_xyz[3][3] = { { 0.4339, 0.3762, 0.1899 },
					     { 0.2126, 0.7152, 0.0722 },
					     { 0.0178, 0.1095, 0.8727 } };
	double seen[3] = { 0 }, xyz[3] = { 0 };

	for (int i = 0; i < 9; i++)
		seen[i / 3] += vision[i / 3][i % 3] *
			       pow((color_channel(c, i % 3) / 255.0 + 0.055) / 1.055, 2.4);
	for (int i = 0; i < 9; i++)
		xyz[i / 3] += to_xyz[i / 3][i % 3] * fmin(1, fmax(0, seen[i % 3]));
	return (struct lab){ 116 * cbrt(xyz[1]) - 16, 500 * (cbrt(xyz[0]) - cbrt(xyz[1])),
			     200 * (cbrt(xyz[1]) - cbrt(xyz[2])) };
}

/* CIE 1976, in which about 2 is the least that can be seen. */
static double distance(const double vision[3][3], color one, color other)
{
	struct lab a = seen_as(vision, one), b = seen_as(vision, other);

	return hypot(a.l - b.l, hypot(a.a - b.a, a.b - b.b));
}

static color color_of(uint64_t before, uint64_t after)
{
	return change_color(
		change_judge(&(struct noise){ 0 }, weight_of(before), weight_of(after)));
}

static void more_less_and_grey_stay_apart_for_color_blind_readers(void **state)
{
	for (size_t i = 0; i < ARRAY_LEN(visions); i++) {
		for (uint64_t more = 102; more <= 210; more += 4) {
			assert_true(distance(visions[i], color_of(100, more), CHANGE_GREY) > 20);
			assert_true(distance(visions[i], color_of(more, 100), CHANGE_GREY) > 20);
			for (uint64_t less = 102; less <= 210; less += 4)
				assert_true(distance(visions[i], color_of(100, more),
						     color_of(less, 100)) > 45);
		}
		assert_true(distance(visions[i], color_of(100, 110), color_of(100, 200)) > 20);
		assert_true(distance(visions[i], color_of(100, 90), color_of(100, 50)) > 20);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chance_is_seldom_colored_at_any_count_or_rate),
		cmocka_unit_test(real_changes_are_colored),
		cmocka_unit_test(shares_are_tested_as_shares),
		cmocka_unit_test(more_less_and_grey_stay_apart_for_color_blind_readers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
