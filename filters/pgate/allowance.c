#include "filters/pgate/allowance.h"

#include <math.h>

/* A function's growth is too rough to count with fewer samples than this, on both sides together.
 */
#define DRIFT_SAMPLES_MIN 20

static bool is_only_in(const struct amount *amounts, uint32_t function, int side)
{
	return function != NO_FUNCTION &&
	       amounts[slot_of(function, METRIC_TOTAL)].weight[side == BASE ? NEW : BASE].mean <= 0;
}

/*
 * For each node, the nearest function at or above it that both sides have, or the number of
 * functions if there is none. The caller frees the array.
 */
static uint32_t *find_anchors(const struct runs *runs, const struct amount *amounts)
{
	const struct tree *tree = &runs->joint.tree;
	uint32_t *anchor_at = xcalloc(tree_count(tree), sizeof(*anchor_at));

	anchor_at[TREE_ROOT] = (uint32_t)runs_function_count(runs);
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t function = runs->function_at[node];
		bool is_anchor = function != NO_FUNCTION && !is_only_in(amounts, function, BASE) &&
				 !is_only_in(amounts, function, NEW);

		anchor_at[node] = is_anchor ? function : anchor_at[tree_parent(tree, node)];
	}
	return anchor_at;
}

/* For each anchor, the base's weight in its callees that vanished. The caller frees the array. */
static double *sum_vanished(const struct runs *runs, const struct amount *amounts,
			    const uint32_t *anchor_at)
{
	const struct tree *tree = &runs->joint.tree;
	double *vanished = xcalloc(runs_function_count(runs) + 1, sizeof(*vanished));
	double *weights = runs_mean_weights(runs, BASE);

	for (uint32_t node = tree_count(tree) - 1; node > 0; node--) {
		uint32_t parent = tree_parent(tree, node);

		weights[parent] += weights[node];
		if (is_only_in(amounts, runs->function_at[node], BASE) &&
		    !is_only_in(amounts, runs->function_at[parent], BASE))
			vanished[anchor_at[node]] += weights[node];
	}
	free(weights);
	return vanished;
}

/*
 * A function that was renamed, or that got its symbols, comes back as a new one under the same
 * caller; one that is now inlined comes back as that caller's self. If more came back than
 * vanished, the caller's total shows it, and that gets no allowance.
 */
static void allow_for_renaming(const struct runs *runs, const struct amount *amounts,
			       double *allowances)
{
	uint32_t *anchor_at = find_anchors(runs, amounts);
	double *vanished = sum_vanished(runs, amounts, anchor_at);
	struct intmap counted = { 0 };

	for (uint32_t function = 0; function < runs_function_count(runs); function++)
		allowances[slot_of(function, METRIC_SELF)] = vanished[function];
	for (uint32_t node = 1; node < tree_count(&runs->joint.tree); node++) {
		uint32_t function = runs->function_at[node];
		uint64_t call = (uint64_t)anchor_at[node] << 32 | function;

		if (!is_only_in(amounts, function, NEW) ||
		    intmap_get(&counted, call) != INTMAP_NONE)
			continue;
		intmap_put(&counted, call, 0);
		allowances[slot_of(function, METRIC_SELF)] += vanished[anchor_at[node]];
		allowances[slot_of(function, METRIC_TOTAL)] += vanished[anchor_at[node]];
	}
	intmap_deinit(&counted);
	free(vanished);
	free(anchor_at);
}

/* A stack that is whole again gives its weight back to callers that did nothing new. */
static double untruncated_weight(const struct runs *runs, double min_change)
{
	double total = runs->sampling[BASE].total;
	double weight = runs->sides[BASE].truncated - runs->sides[NEW].truncated;

	/* Less cannot fail a function by itself, and is mostly noise. */
	return weight >= min_change / 2 * total ? weight : 0;
}

double *allowance_find(const struct runs *runs, const struct amount *amounts, double min_change)
{
	double *allowances = xcalloc(runs_function_count(runs) * METRICS, sizeof(*allowances));
	double untruncated = untruncated_weight(runs, min_change);

	allow_for_renaming(runs, amounts, allowances);
	for (uint32_t function = 0; function < runs_function_count(runs); function++)
		allowances[slot_of(function, METRIC_TOTAL)] += untruncated;
	return allowances;
}

static int compare_doubles(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double allowance_find_drift(const struct runs *runs, const struct amount *amounts)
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
	return fmax(1, median);
}
