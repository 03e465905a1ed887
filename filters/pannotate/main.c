/* pannotate: source with the cost of each line, or machine code with that of each instruction. */
#include "filters/pannotate/asm/listing.h"
#include "lib/tool/view.h"

#define ASM_DEFAULT_TOP 10

static struct listing_options listing = { .context = 3 };
static struct asm_options assembly = {
	.symbols = { .inlined = true, .lines = true, .use_cache = true }
};
static string_list sysroots, debug_dirs;
static bool is_asm;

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

static const struct option_spec asm_options[] = {
	{ "asm", 0, NULL, "list instructions, from the samples of prec or perf script", option_true,
	  &is_asm },
	{ "objdump", 0, "PROGRAM", "with --asm, the disassembler for the binaries' CPU",
	  option_string, &assembly.objdump },
	{ "sysroot", 0, "DIR", "with --asm, find the binaries under DIR", option_source_dir,
	  &sysroots },
	{ "debug-dir", 0, "DIR", "with --asm, look for debug files there too", option_source_dir,
	  &debug_dirs },
	{ "no-cache", 0, NULL, "with --asm, do without the cache of debug sections", option_false,
	  &assembly.symbols.use_cache },
	{ "event-filter", 0, "EVENT", "with --asm, use this event instead of the first",
	  option_string, &assembly.fold.event },
	{ 0 },
};

static const struct tool tool = {
	.name = "pannotate",
	.summary =
		"Print source with the self and total weight of each line, hottest function first.\n"
		"With --asm, print the instructions of the hottest functions.\n",
	.examples = "  prec --lines ./app | pcollapse --srcline | pdemangle | pannotate\n"
		    "  pannotate --function '^parse' --path-map /build/app=. lines.folded\n"
		    "  prec ./app | pannotate --asm --top 3\n",
	.options = { options, asm_options, folded_option_table },
};

static int show(const struct costs *costs, struct output *out, struct error *err)
{
	return listing_write(costs, &listing, out, err);
}

static int run_asm(const struct tool_call *call)
{
	struct output out;
	struct error err;

	if (folded_flags.columns != COLUMNS_DETECT)
		tool_usage_error(
			"--diff and --no-diff are for folded stacks, and --asm reads samples");
	assembly.fold.meta = true;
	assembly.fold.strict = folded_flags.strict;
	assembly.symbols.debug_search =
		(struct debug_search){ debug_dirs.items, debug_dirs.count,
				       .sysroot = sysroots.count ? vec_last(&sysroots) : NULL };
	tool_open_output(&out, call->output_path);
	return tool_finish(&out, asm_listing_write(call->operands, &listing, &assembly, &out, &err),
			   &err);
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	if (!is_asm && (assembly.objdump || sysroots.count || debug_dirs.count ||
			assembly.fold.event || !assembly.symbols.use_cache))
		tool_usage_error(
			"--objdump, --sysroot, --debug-dir, --no-cache and --event-filter go with --asm");
	if (!listing.top)
		listing.top =
			is_asm && !listing.functions.patterns.count ? ASM_DEFAULT_TOP : UINT32_MAX;

	int status = is_asm ? run_asm(&call) : view_run(&call, BY_FUNCTION, show);
	vec_deinit(&sysroots);
	vec_deinit(&debug_dirs);
	pattern_set_deinit(&listing.functions);
	search_deinit(&listing.search);
	return status;
}
