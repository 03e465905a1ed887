/* pthreshold: folds light or deep subtrees into their parents. */
#include "lib/analysis/threshold.h"
#include "lib/base/diag.h"
#include "lib/tool/filter.h"

static struct threshold threshold = { .min = { 0, WEIGHT_ONE / 10 },
				      .min_is_percent = true,
				      .max_depth = UINT32_MAX };

static int set_minimum(const char *value, void *target, struct error *err)
{
	struct threshold *limits = target;
	struct str text = str_from(value);

	limits->min_is_percent = str_cut_suffix(&text, STR("%"));
	if (weight_parse(text, &limits->min) != WEIGHT_VALID)
		return error_set(err, "expected a weight such as 500, or a share such as 0.5%%");
	if (limits->min_is_percent && weight_compare(limits->min, weight_of(100)) > 0)
		return error_set(err, "a share is at most 100%%");
	return 0;
}

static const struct option_spec options[] = {
	{ "min", 0, "N[%]", "keep subtrees of at least this weight or share (0.1%)", set_minimum,
	  &threshold },
	{ "max-depth", 0, "N", "keep at most N frames of a stack", option_count,
	  &threshold.max_depth },
	{ "drop", 0, NULL, "discard what is cut, instead of adding it to its parent", option_true,
	  &threshold.drop },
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

static int change(struct profile *profile, struct error *err)
{
	int status = threshold_apply(profile, &threshold, err);

	if (status == 0 && !profile->stacks.count)
		diag_warn(
			"every stack was dropped; relax --min or --max-depth, or leave out --drop");
	return status;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	return filter_run(&call, change);
}
