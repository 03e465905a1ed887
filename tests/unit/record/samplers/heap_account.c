/* The estimates of a heap, over many simulated recordings whose truth is known. */
#include "tests/unit/unit.h"

#include <math.h>

#include "record/samplers/heap/account.h"

#define RUNS 200
#define INTERVAL 1000
#define BLOCKS 2000

static unsigned short random_state[3] = { 1, 2, 3 };

static void allocate(struct heap_account *account, uint32_t stack, uint64_t addr, uint64_t size)
{
	if (erand48(random_state) < -expm1(-((double)size + 1) / INTERVAL))
		account_allocate(account, stack, addr, size, INTERVAL);
}

static void add_up(void *sums, struct heap_total total)
{
	((uint64_t *)sums)[total.measure] += total.weight;
}

struct fairness {
	double mean_ratio; /* of the peak to the truth */
	double spread;     /* of its error, in the standard deviations that were stated */
};

/* Fills the heap, replaces each block that many times, and empties it. */
static struct fairness simulate(uint64_t size, int replacements)
{
	struct fairness outcome = { 0 };
	double truth = (double)size * BLOCKS;

	for (int run = 0; run < RUNS; run++) {
		struct heap_account account = { 0 };
		uint64_t sums[MEASURE_COUNT] = { 0 };

		for (int i = 0; i < BLOCKS * (1 + replacements); i++) {
			account_free(&account, (uint64_t)i % BLOCKS);
			allocate(&account, (uint32_t)i % 3, (uint64_t)i % BLOCKS, size);
		}
		account_free_all(&account);
		account_take_in_use(&account, add_up, sums);

		struct estimate peak = account.estimates[MEASURE_PEAK];
		assert_int_equal(sums[MEASURE_PEAK], peak.total);
		assert_int_equal(sums[MEASURE_UNFREED], 0);
		outcome.mean_ratio += (double)peak.total / truth / RUNS;
		outcome.spread += pow((double)peak.total - truth, 2) / peak.variance / RUNS;
		account_deinit(&account);
	}
	outcome.spread = sqrt(outcome.spread);
	return outcome;
}

static void assert_is_fair(struct fairness outcome)
{
	assert_in_range(lround(1000 * outcome.mean_ratio), 980, 1020);
	assert_in_range(lround(100 * outcome.spread), 80, 125);
}

static void single_peak_has_the_stated_error(void **state)
{
	assert_is_fair(simulate(100, 0));
	assert_is_fair(simulate(1000, 0));
}

/* The greatest estimate of such a run is far too great. */
static void level_heap_is_not_overestimated(void **state)
{
	assert_is_fair(simulate(100, 20));
}

static void long_run_keeps_a_brief_peak_in_its_sizes(void **state)
{
	struct heap_sizes sizes = { 0 }, sum = { 0 };
	uint64_t hour_ns = UINT64_C(3600000000000);

	heap_sizes_note(&sizes, 0, (struct heap_size){ 900, 900 });
	heap_sizes_note(&sizes, 1, (struct heap_size){ 10, 10 });
	heap_sizes_note(&sizes, hour_ns, (struct heap_size){ 20, 20 });
	heap_sizes_add(&sum, &sizes);
	heap_sizes_add(&sum, &sizes);
	assert_int_equal(sum.count, hour_ns / heap_sizes_step_ns(&sum) + 1);
	assert_in_range(sum.count, SIZES_MAX / 2, SIZES_MAX);
	assert_int_equal(sum.steps[0].bytes, 1800);
	assert_int_equal(sum.steps[1].bytes, 20);
	assert_int_equal(sum.steps[sum.count - 1].bytes, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(single_peak_has_the_stated_error),
		cmocka_unit_test(level_heap_is_not_overestimated),
		cmocka_unit_test(long_run_keeps_a_brief_peak_in_its_sizes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
