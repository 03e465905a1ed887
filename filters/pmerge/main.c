/* pmerge: sums many profiles. */
#include "filters/pmerge/memory_limit.h"
#include "filters/pmerge/merge.h"
#include "filters/pmerge/paths.h"
#include "lib/tool/filter.h"

static string_list lists;
static bool label;

static const struct option_spec options[] = {
	{ "label", 0, NULL, "put each file's stacks under the file's name", option_true, &label },
	{ "files-from", 0, "FILE", "read the files named in FILE, one a line; - is stdin",
	  option_append, &lists },
	{ 0 },
};

static const struct tool tool = {
	.name = "pmerge",
	.summary = "Sum any number of profiles in folded stacks, in bounded memory.\n",
	.examples = "  pmerge run*.folded | pflame > all.svg\n"
		    "  pmerge --label host1.folded host2.folded | pflame > hosts.svg\n"
		    "  find profiles -name '*.folded.gz' | pmerge --files-from - > all.folded\n",
	.options = { options, filter_option_table, folded_option_table },
};

static int find_paths(struct paths *paths, const struct tool_call *call, struct error *err)
{
	for (char **operand = call->operands; *operand && (call->has_operands || !lists.count);
	     operand++)
		vec_push(&paths->list, *operand);
	vec_foreach (list, &lists) {
		if (paths_add_listed(paths, *list, err) < 0)
			return -1;
	}
	if (!paths->list.count)
		return error_set(err, "the list given to --files-from names no file");
	vec_push(&paths->list, NULL);
	return 0;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);
	struct paths paths = { 0 };
	struct output out;
	struct error err;

	tool_open_output(&out, call.output_path);

	int status = find_paths(&paths, &call, &err);
	if (status == 0) {
		struct merge_options merging = { filter_reading_options(), label,
						 filter_drops_meta(),
						 memory_limit_for_stacks(paths.list.count - 1) };

		status = merge_files(paths.list.items, &merging, &out, &err);
	}
	paths_deinit(&paths);
	vec_deinit(&lists);
	return tool_finish(&out, status, &err);
}
