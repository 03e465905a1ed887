/* precurse: merges recursive calls. */
#include "lib/analysis/recursion.h"
#include "lib/tool/filter.h"

static bool merge_cycles;

static const struct option_spec options[] = {
	{ "cycles", 0, NULL, "also merge repeated runs: m;a;b;a;b;c becomes m;a;b;c", option_true,
	  &merge_cycles },
	{ 0 },
};

static const struct tool tool = {
	.name = "precurse",
	.summary = "Merge recursive calls in folded stacks: m;f;f;f;g becomes m;f;g.\n",
	.examples = "  perf script | pcollapse | precurse | pdemangle | pflame > flame.svg\n"
		    "  precurse --cycles parser.folded\n",
	.options = { options, filter_option_table, folded_option_table },
};

static int change(struct profile *profile, struct error *err)
{
	return recursion_merge(profile, merge_cycles, err);
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	return filter_run(&call, change);
}
