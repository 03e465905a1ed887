/* preport: tables of self and total weight. */
#include "filters/preport/report.h"
#include "lib/io/terminal.h"
#include "lib/profile/percent.h"
#include "lib/tool/view.h"

#define TREE_THRESHOLD ((struct weight){ 0, WEIGHT_ONE / 2 })
/* The blank line, the titles, the footer, the prompt, and two for lines that wrap. */
#define ROWS_AROUND_TABLE 6
/* A second line of titles, and the key. */
#define ROWS_FOR_CHANGES 2
#define SCREEN_ROWS_MIN 10

static const char *const sort_words[] = {
	[SORT_SELF] = "self", [SORT_TOTAL] = "total", [SORT_NAME] = "name", NULL
};

static struct choice choice;
static int sort = -1, grouping = BY_FUNCTION;
static uint32_t top;
static bool has_threshold, tree, json, csv, markdown;

static int set_sort(const char *value, void *target, struct error *err)
{
	sort = option_choose(value, sort_words, err);
	return sort < 0 ? -1 : 0;
}

static int set_grouping(const char *value, void *target, struct error *err)
{
	grouping = option_choose(value, grouping_words, err);
	return grouping < 0 ? -1 : 0;
}

static int set_threshold(const char *value, void *target, struct error *err)
{
	has_threshold = true;
	return option_percent(value, target, err);
}

static const struct option_spec options[] = {
	{ "by", 0, "WHAT", "a row for each function, module, file, line or comm", set_grouping,
	  NULL },
	{ "sort", 0, "KEY", "order by self, total or name", set_sort, NULL },
	{ "top", 0, "N", "show only the N heaviest rows", option_count, &top },
	{ "threshold", 0, "PERCENT", "leave out rows under this share", set_threshold,
	  &choice.threshold },
	{ "tree", 0, NULL, "show the call tree", option_true, &tree },
	{ "callers", 0, "RE", "show the callers and callees of matching functions", option_pattern,
	  &choice.subjects },
	{ "json", 0, NULL, "write JSON", option_true, &json },
	{ "csv", 0, NULL, "write comma-separated values", option_true, &csv },
	{ "markdown", 0, NULL, "write a Markdown table", option_true, &markdown },
	{ 0 },
};

static const struct tool tool = {
	.name = "preport",
	.summary = "Print the self and total weight of each function in folded stacks.\n",
	.examples = "  prec ./app | pcollapse | pdemangle | preport\n"
		    "  preport --callers '^malloc$' app.folded\n"
		    "  preport --tree --threshold 2 app.folded\n"
		    "  preport --json --top 10 app.folded\n"
		    "  pdelta old.folded new.folded | preport --top 20\n",
	.options = { options, folded_option_table },
};

static void settle_choice(void)
{
	bool callers = choice.subjects.patterns.count > 0;

	if (json + csv + markdown > 1)
		tool_usage_error("give only one of --json, --csv and --markdown");
	if (tree && callers)
		tool_usage_error("give either --tree or --callers");
	choice.layout = tree ? LAYOUT_TREE : callers ? LAYOUT_CALLERS : LAYOUT_FLAT;
	choice.sort = sort >= 0 ? (enum sort_key)sort : tree || callers ? SORT_TOTAL : SORT_SELF;
	choice.top = top ? top : SIZE_MAX;
	if (tree && !has_threshold && !top)
		choice.threshold = TREE_THRESHOLD;
}

/* The heaviest rows come first, and would be the ones to scroll away. */
static void fit_to_screen(const struct report *report, int fd)
{
	size_t rows = terminal_at(fd).rows, taken = ROWS_AROUND_TABLE;
	struct buf heading = { 0 };

	if (rows == SIZE_MAX)
		return;
	report_add_heading(&heading, report);
	taken += report->changes ? ROWS_FOR_CHANGES : 0;
	for (size_t i = 0; i < heading.len; i++)
		taken += heading.data[i] == '\n';
	choice.top = rows > taken + SCREEN_ROWS_MIN ? rows - taken : SCREEN_ROWS_MIN;
	buf_deinit(&heading);
}

static int write_report(const struct costs *costs, const struct changes *changes,
			struct output *out, struct error *err)
{
	report_writer *write = json       ? write_json
			       : csv      ? write_csv
			       : markdown ? write_markdown
					  : write_text;
	struct report report = { .costs = costs, .changes = changes };

	if (!costs->groups.count && grouping == BY_MODULE)
		return error_set(
			err, "no frame names its module; make the stacks with pcollapse --modules");
	if (!costs->groups.count && (grouping == BY_FILE || grouping == BY_LINE))
		return error_set(err, VIEW_NO_POSITIONS_TEXT);
	if (write == write_text && choice.layout == LAYOUT_FLAT && !top && !has_threshold)
		fit_to_screen(&report, out->fd);
	report_fill(&report, &choice);
	write(&report, out);
	report_deinit(&report);
	return 0;
}

static int show(const struct costs *costs, struct output *out, struct error *err)
{
	return write_report(costs, NULL, out, err);
}

static int compare(const struct profile *profile, struct output *out, struct error *err)
{
	struct changes changes;
	int status = changes_init(&changes, profile, (enum grouping)grouping, err);

	if (status == 0)
		status = write_report(&changes.sides[SIDE_AFTER], &changes, out, err);
	changes_deinit(&changes);
	return status;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	settle_choice();

	int status = view_run_comparing(&call, (enum grouping)grouping, show, compare);
	pattern_set_deinit(&choice.subjects);
	return status;
}
