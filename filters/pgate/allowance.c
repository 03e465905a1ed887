#include "filters/pgate/allowance.h"

#include <math.h>

#include "filters/pgate/takeover.h"

/* A function's growth is too rough to count with fewer samples than this, on both sides together.
 */
#define DRIFT_SAMPLES_MIN 20
/* Of the weight that lacked a name. Less may be an error in the machine's speed. */
#define REGAINED_MIN 0.1

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double allowance_median_growth(const struct runs *runs, const struct amount *amounts)
{
	const struct sampling *sides = runs->sampling;
	VEC(double) growths = { 0 };

	for (uint32_t function = 0; function < runs_function_count(runs); function++) {
		const struct spread *weight = amounts[slot_of(function, METRIC_SELF)].weight;
		double samples =
			weight[BASE].mean / sides[BASE].grain + weight[NEW].mean / sides[NEW].grain;

		if (weight[BASE].mean > 0 && samples >= DRIFT_SAMPLES_MIN)
			vec_push(&growths, weight[NEW].mean / weight[BASE].mean);
	}
	vec_sort(&growths, compare_doubles);

	double median = growths.count ? growths.items[(growths.count - 1) / 2] : 1;
	vec_deinit(&growths);
	return median;
}

/* The fall in some weight that functions have no name on, which they regain by doing nothing new.
 */
static double regained(const struct runs *runs, double base, double new, double min_change)
{
	/* Less cannot fail a function by itself, and is mostly noise. */
	return base - new >= fmax(min_change / 2 * runs->sampling[BASE].total, REGAINED_MIN * base)
		       ? base - new
		       : 0;
}

static struct amount sum_interpreted(const struct runs *runs)
{
	uint32_t count = tree_count(&runs->joint.tree);
	uint32_t *key_at = xcalloc(count, sizeof(*key_at));

	for (uint32_t node = 0; node < count; node++)
		key_at[node] = !runs->runtime.is_interpreted[node];

	struct amount *amounts = runs_sum_stacks(runs, key_at, 1), amount = amounts[0];
	free(amounts);
	free(key_at);
	return amount;
}

static double unexplained_rise(const struct amount *amount, double speed, double allowance)
{
	return amount->weight[NEW].mean - speed * amount->weight[BASE].mean - allowance;
}

double *allowance_find(const struct runs *runs, const struct amount *amounts, double min_change)
{
	double *allowances = xcalloc(runs_function_count(runs) * METRICS, sizeof(*allowances));
	/* On a faster machine, everything weighs less. */
	double speed = fmin(1, allowance_median_growth(runs, amounts));
	struct amount interpreted = sum_interpreted(runs);
	double compiled = regained(runs, speed * interpreted.weight[BASE].mean,
				   interpreted.weight[NEW].mean, min_change);
	double untruncated = regained(runs, speed * runs->sides[BASE].truncated,
				      runs->sides[NEW].truncated, min_change);

	takeover_allow(runs, amounts, allowances);
	for (uint32_t function = 0; function < runs_function_count(runs); function++) {
		uint32_t self = slot_of(function, METRIC_SELF),
			 total = slot_of(function, METRIC_TOTAL);

		allowances[total] += untruncated + compiled;
		/* What a JIT compiler inlines moves into a self, which so rose no more than the
		 * total. */
		if (runs->runtime.has_jit)
			allowances[self] = fmax(allowances[self],
						unexplained_rise(&amounts[self], speed, 0) -
							unexplained_rise(&amounts[total], speed,
									 allowances[total]));
	}
	return allowances;
}
