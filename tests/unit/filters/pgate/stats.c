#include "filters/pgate/stats.h"

#include <math.h>

#include "tests/unit/unit.h"

static void thresholds_are_the_normal_quantiles(void **state)
{
	assert_float_equal(stats_threshold(1), 2.3263, 1e-3);
	assert_float_equal(stats_threshold(100), 3.7190, 1e-3);
	assert_float_equal(stats_threshold(10000), 4.7534, 1e-3);
}

/* Three runs a side with a deviation of 1 have 4 degrees of freedom, where t = 3.747 is 1%. */
static void totals_are_judged_by_students_t(void **state)
{
	const struct sampling sides[SIDES] = { { .runs = 3 }, { .runs = 3 } };
	const double error = sqrt(2.0 / 3);

	assert_false(stats_total_rise(sides, (struct spread[]){ { 9, 2 }, { 9 + 3.65 * error, 2 } },
				      0) >= stats_threshold(1));
	assert_true(stats_total_rise(sides, (struct spread[]){ { 9, 2 }, { 9 + 3.85 * error, 2 } },
				     0) >= stats_threshold(1));
}

static double draw_binomial(uint64_t *seed, uint32_t samples, uint32_t per_thousand)
{
	double count = 0;

	while (samples--)
		count += random_below(seed, 1000) < per_thousand;
	return count;
}

/* How many of 2,000 pairs with the same share show a rise at the 1% level. */
static int count_false_alarms(const uint32_t *samples, uint32_t per_thousand)
{
	struct sampling sides[SIDES];
	uint64_t seed = per_thousand;
	int alarms = 0;

	for (int side = BASE; side < SIDES; side++)
		sides[side] = (struct sampling){ 1, 1, 1.0 / samples[side], 1.0 / samples[side] };
	for (int trial = 0; trial < 2000; trial++) {
		struct amount amount = { 0 };

		for (int side = BASE; side < SIDES; side++)
			amount.weight[side].mean =
				draw_binomial(&seed, samples[side], per_thousand) / samples[side];
		alarms += stats_share_rise(sides, &amount).by_runs >= stats_threshold(1);
	}
	return alarms;
}

static void false_alarms_keep_to_their_rate(void **state)
{
	assert_in_range(count_false_alarms((uint32_t[]){ 1000, 1000 }, 300), 8, 30);
	assert_in_range(count_false_alarms((uint32_t[]){ 4000, 200 }, 3), 0, 20);
	assert_in_range(count_false_alarms((uint32_t[]){ 200, 4000 }, 30), 0, 30);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(thresholds_are_the_normal_quantiles),
		cmocka_unit_test(totals_are_judged_by_students_t),
		cmocka_unit_test(false_alarms_keep_to_their_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
