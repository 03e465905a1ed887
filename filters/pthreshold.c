/* pthreshold: folds light or deep subtrees into their parents. */
#include "lib/diag.h"
#include "lib/filter.h"
#include "lib/frame.h"
#include "lib/percent.h"

static struct minimum {
	struct weight amount;
	bool is_percent;
} minimum = { { 0, WEIGHT_ONE / 10 }, true };

static uint32_t max_depth = UINT32_MAX;
static bool drop;

static int set_minimum(const char *value, void *target, struct error *err)
{
	struct minimum *min = target;
	struct str text = str_from(value);

	min->is_percent = str_cut_suffix(&text, STR("%"));
	if (weight_parse(text, &min->amount) != WEIGHT_VALID)
		return error_set(err, "expected a weight such as 500, or a share such as 0.5%%");
	if (min->is_percent && weight_compare(min->amount, weight_of(100)) > 0)
		return error_set(err, "a share is at most 100%%");
	return 0;
}

static const struct option_spec options[] = {
	{ "min", 0, "N[%]", "keep subtrees of at least this weight or share (0.1%)", set_minimum,
	  &minimum },
	{ "max-depth", 0, "N", "keep at most N frames of a stack", option_count, &max_depth },
	{ "drop", 0, NULL, "discard what is cut, instead of adding it to its parent", option_true,
	  &drop },
	{ 0 },
};

static const struct tool tool = {
	.name = "pthreshold",
	.summary = "Fold the light or deep parts of folded stacks into their callers.\n",
	.examples = "  pcollapse perf.txt | pdemangle | pthreshold | pflame > flame.svg\n"
		    "  pthreshold --min 1% --drop app.folded\n"
		    "  pthreshold --min 0 --max-depth 20 app.folded\n",
	.options = { options, filter_option_table, folded_option_table },
};

/* Sets is_heavy for each node that reaches the minimum on this side. */
static int mark_heavy(const struct profile *profile, enum profile_side side, bool *is_heavy,
		      struct error *err)
{
	struct weight *totals = profile_totals(profile, side, err);

	if (!totals)
		return -1;

	struct weight least =
		minimum.is_percent ? percent_of(totals[TREE_ROOT], minimum.amount) : minimum.amount;
	/* Any share of nothing is nothing, but an empty side must not keep the other one whole. */
	if (profile->differential && weight_is_zero(least) && !weight_is_zero(minimum.amount))
		least.fraction = 1;
	for (uint32_t node = 0; node < tree_count(&profile->tree); node++)
		is_heavy[node] |= weight_compare(totals[node], least) >= 0;
	free(totals);
	return 0;
}

static int cut(struct profile *profile, const bool *is_heavy, struct error *err)
{
	uint32_t count = tree_count(&profile->tree);
	uint32_t *depths = tree_depths(&profile->tree);
	uint32_t *node_map = xcalloc(count, sizeof(*node_map));

	node_map[TREE_ROOT] = profile_child(profile, TREE_ROOT, STR(MARKER_OTHER));
	for (uint32_t node = 1; node < count; node++) {
		if (is_heavy[node] && depths[node] <= max_depth)
			node_map[node] = node;
		else
			node_map[node] =
				drop ? TREE_NONE : node_map[tree_parent(&profile->tree, node)];
	}

	int status = profile_remap(profile, NULL, node_map, err);
	if (status == 0 && !profile->stacks.count)
		diag_warn(
			"every stack was dropped; relax --min or --max-depth, or leave out --drop");
	free(node_map);
	free(depths);
	return status;
}

static int change(struct profile *profile, struct error *err)
{
	bool *is_heavy = xcalloc(tree_count(&profile->tree), sizeof(*is_heavy));
	int status = mark_heavy(profile, SIDE_AFTER, is_heavy, err);

	if (status == 0 && profile->differential)
		status = mark_heavy(profile, SIDE_BEFORE, is_heavy, err);
	if (status == 0)
		status = cut(profile, is_heavy, err);
	free(is_heavy);
	return status;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	return filter_run(&call, change);
}
