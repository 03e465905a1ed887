#include "lib/analysis/threshold.h"

#include "lib/names/frame.h"
#include "lib/profile/percent.h"

/* Sets is_heavy for each node that reaches the minimum on this side. */
static int mark_heavy(const struct profile *profile, const struct threshold *limits,
		      enum profile_side side, bool *is_heavy, struct error *err)
{
	struct weight *totals = profile_totals(profile, side, err);

	if (!totals)
		return -1;

	struct weight least =
		limits->min_is_percent ? percent_of(totals[TREE_ROOT], limits->min) : limits->min;
	/* Any share of nothing is nothing, but an empty side must not keep the other one whole. */
	if (profile->differential && weight_is_zero(least) && !weight_is_zero(limits->min))
		least.fraction = 1;
	for (uint32_t node = 0; node < tree_count(&profile->tree); node++)
		is_heavy[node] |= weight_compare(totals[node], least) >= 0;
	free(totals);
	return 0;
}

static int cut(struct profile *profile, const struct threshold *limits, const bool *is_heavy,
	       struct error *err)
{
	uint32_t count = tree_count(&profile->tree);
	uint32_t *depths = tree_depths(&profile->tree);
	uint32_t *node_map = xcalloc(count, sizeof(*node_map));

	node_map[TREE_ROOT] = profile_child(profile, TREE_ROOT, STR(MARKER_OTHER));
	for (uint32_t node = 1; node < count; node++) {
		if (is_heavy[node] && depths[node] <= limits->max_depth)
			node_map[node] = node;
		else
			node_map[node] = limits->drop ? TREE_NONE
						      : node_map[tree_parent(&profile->tree, node)];
	}

	int status = profile_remap(profile, NULL, node_map, err);
	free(node_map);
	free(depths);
	return status;
}

int threshold_apply(struct profile *profile, const struct threshold *limits, struct error *err)
{
	bool *is_heavy = xcalloc(tree_count(&profile->tree), sizeof(*is_heavy));
	int status = mark_heavy(profile, limits, SIDE_AFTER, is_heavy, err);

	if (status == 0 && profile->differential)
		status = mark_heavy(profile, limits, SIDE_BEFORE, is_heavy, err);
	if (status == 0)
		status = cut(profile, limits, is_heavy, err);
	free(is_heavy);
	return status;
}
