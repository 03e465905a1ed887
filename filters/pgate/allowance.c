#include "filters/pgate/allowance.h"

#include <math.h>

#include "filters/pgate/takeover.h"

/* A function's growth is too rough to count with fewer samples than this, on both sides together.
 */
#define DRIFT_SAMPLES_MIN 20
#define BROAD_FUNCTIONS_MIN 10
/* Of the truncated stacks. Less may be an error in the machine's speed. */
#define UNTRUNCATED_MIN 0.1

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

struct drift allowance_find_drift(const struct runs *runs, const struct amount *amounts)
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
	struct drift drift = { median, median > 1 && growths.count >= BROAD_FUNCTIONS_MIN };
	vec_deinit(&growths);
	return drift;
}

/* A stack that is whole again gives its weight back to callers that did nothing new. */
static double untruncated_weight(const struct runs *runs, const struct amount *amounts,
				 double min_change)
{
	/* On a faster machine, the truncated stacks weigh less and are as many. */
	double base =
		runs->sides[BASE].truncated * fmin(1, allowance_find_drift(runs, amounts).factor);
	double weight = base - runs->sides[NEW].truncated;

	/* Less cannot fail a function by itself, and is mostly noise. */
	return weight >= fmax(min_change / 2 * runs->sampling[BASE].total, UNTRUNCATED_MIN * base)
		       ? weight
		       : 0;
}

double *allowance_find(const struct runs *runs, const struct amount *amounts, double min_change)
{
	double *allowances = xcalloc(runs_function_count(runs) * METRICS, sizeof(*allowances));
	double untruncated = untruncated_weight(runs, amounts, min_change);

	takeover_allow(runs, amounts, allowances);
	for (uint32_t function = 0; function < runs_function_count(runs); function++)
		allowances[slot_of(function, METRIC_TOTAL)] += untruncated;
	return allowances;
}
