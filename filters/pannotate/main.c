/* pannotate: source with the cost of each line. */
#include "filters/pannotate/listing.h"
#include "lib/tool/view.h"

static struct listing_options listing = { .context = 3, .top = UINT32_MAX };

static int set_context(const char *value, void *target, struct error *err)
{
	*(uint32_t *)target = 0;
	if (strcmp(value, "0") == 0 || option_count(value, target, err) == 0)
		return 0;
	return error_set(err, "expected a number of lines");
}

static const struct option_spec options[] = {
	{ "function", 0, "RE", "list only the matching functions", option_pattern,
	  &listing.functions },
	{ "top", 0, "N", "list only the N hottest functions", option_count, &listing.top },
	{ "context", 'C', "N", "show N lines around each that has a cost (3)", set_context,
	  &listing.context },
	{ "source-dir", 0, "DIR", "look for source files under DIR too", option_source_dir,
	  &listing.search.dirs },
	{ "path-map", 0, "OLD=NEW", "read paths that start with OLD from NEW", option_path_map,
	  &listing.search.maps },
	{ 0 },
};

static const struct tool tool = {
	.name = "pannotate",
	.summary =
		"Print source with the self and total weight of each line, hottest function first.\n",
	.examples = "  prec --lines ./app | pcollapse --srcline | pdemangle | pannotate\n"
		    "  pannotate --function '^parse' --path-map /build/app=. lines.folded\n",
	.options = { options, folded_option_table },
};

static int show(const struct costs *costs, struct output *out, struct error *err)
{
	return listing_write(costs, &listing, out, err);
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);
	int status = view_run(&call, BY_FUNCTION, show);

	pattern_set_deinit(&listing.functions);
	search_deinit(&listing.search);
	return status;
}
