/* pgate: fails when a profile is clearly worse than its base, or over its budget. */
#include "filters/pgate/budget.h"
#include "filters/pgate/compare.h"
#include "filters/pgate/heap.h"
#include "filters/pgate/totals.h"
#include "lib/base/diag.h"
#include "lib/cli/tool.h"
#include "lib/formats/folded.h"
#include "lib/profile/percent.h"

static string_list paths[SIDES];
static struct weight min_change = { 2, 0 };
static double max_total = -1;
static const char *budget_path;
static struct verdict verdict;
static bool json, junit, markdown;

/* Unlike a share, a total can rise by more than 100%. */
static int set_max_total(const char *value, void *target, struct error *err)
{
	struct str text = str_from(value);
	struct weight percent;

	str_cut_suffix(&text, STR("%"));
	if (weight_parse(text, &percent) != WEIGHT_VALID)
		return error_set(err, "expected a percentage, such as 10%%");
	verdict.has_max_total = true;
	max_total = weight_to_double(percent) / 100;
	return 0;
}

static int set_budget(const char *value, void *target, struct error *err)
{
	if (budget_path)
		return error_set(err, "there can be only one budget");
	return option_string(value, target, err);
}

static const struct option_spec options[] = {
	{ "base", 0, "FILE", "a run of the base; may be repeated", option_append, &paths[BASE] },
	{ "new", 0, "FILE", "a run of the new build; may be repeated", option_append, &paths[NEW] },
	{ "min-change", 0, "POINTS", "the smallest rise worth failing, 2 by default",
	  option_percent, &min_change },
	{ "max-total", 0, "N%", "fail if the total rises by more, 100% by default", set_max_total,
	  NULL },
	{ "absolute", 0, NULL, "compare weights alone, for steady machines", option_true,
	  &verdict.is_absolute },
	{ "budget", 0, "FILE", "check limits from a JSON file; needs no base", set_budget,
	  &budget_path },
	{ "json", 0, NULL, "write JSON", option_true, &json },
	{ "junit", 0, NULL, "write JUnit XML", option_true, &junit },
	{ "markdown", 0, NULL, "write Markdown, for a pull request or a job summary", option_true,
	  &markdown },
	{ 0 },
};

static const struct tool tool = {
	.name = "pgate",
	.operands = "[BASE] NEW",
	.summary = "Tell a regression from noise, between two profiles of folded stacks.\n"
		   "Exit with 0 for a pass, 1 for a regression, and 2 for trouble.\n",
	.examples = "  pgate main.folded branch.folded\n"
		    "  pgate --max-total 10% --markdown main.folded branch.folded\n"
		    "  pgate --base a1.folded --base a2.folded --new b1.folded --new b2.folded\n"
		    "  prec ./app | pcollapse | pdemangle | pgate --budget budget.json\n",
	.options = { options, folded_option_table },
	.failure_status = OUTCOME_TROUBLE,
};

/* The operands stand for the sides that no option names. A lone one is the new side. */
static void assign_operands(const struct tool_call *call)
{
	size_t count = 0, open = !paths[BASE].count + !paths[NEW].count;

	while (call->has_operands && call->operands[count])
		count++;
	if (count > open)
		tool_usage_error(
			"too many files; for several runs, put --base or --new before each one");
	if (!paths[NEW].count && (count || budget_path || paths[BASE].count))
		vec_push(&paths[NEW], count ? call->operands[--count] : "-");
	if (count)
		vec_push(&paths[BASE], call->operands[0]);
	if (!paths[BASE].count && !budget_path)
		tool_usage_error("give two profiles, BASE and NEW, or one and a --budget");
	if (!paths[BASE].count && (verdict.has_max_total || verdict.is_absolute))
		tool_usage_error("--%s needs a base",
				 verdict.is_absolute ? "absolute" : "max-total");
}

static void check_inputs(void)
{
	size_t from_stdin = budget_path && strcmp(budget_path, "-") == 0;

	for (int side = BASE; side < SIDES; side++) {
		vec_foreach (path, &paths[side]) {
			from_stdin += strcmp(*path, "-") == 0;
			tool_survive_interrupt_if_piped((char *[]){ (char *)*path, NULL });
		}
	}
	if (from_stdin > 1)
		tool_usage_error("only one file can be standard input");
}

/* The report may be going to a file, or to a program. */
static void report_problems(struct str lines)
{
	while (lines.len) {
		struct str line = str_split(&lines, '\n');

		diag_error("%.*s", (int)line.len, line.ptr);
	}
}

static void judge(const struct budget *budget, struct output *out)
{
	verdict_writer *write = json       ? write_json
				: junit    ? write_junit
				: markdown ? write_markdown
					   : write_text;
	bool is_sound = !verdict.runs->problems.len;
	bool can_compare = is_sound && runs_have_base(verdict.runs);
	double least = weight_to_double(min_change) / 100;

	if (!verdict.runs->is_heap) {
		if (can_compare)
			compare(&verdict, least, totals_rose_far(&verdict, max_total));
		totals_judge(&verdict, max_total);
	} else if (can_compare) {
		heap_judge(&verdict, least, max_total);
	}
	if (is_sound)
		budget_check(budget, &verdict);
	verdict_sort(&verdict);
	report_problems(buf_str(&verdict.runs->problems));
	write(&verdict, &out->buf);
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);
	enum outcome outcome = OUTCOME_TROUBLE;
	struct budget budget = { 0 };
	struct runs runs = { 0 };
	struct output out;
	struct error err;

	if (json + junit + markdown > 1)
		tool_usage_error("give only one of --json, --junit and --markdown");
	assign_operands(&call);
	check_inputs();
	tool_open_output(&out, call.output_path);

	int status = budget_path ? budget_read(&budget, budget_path, &err) : 0;
	if (status == 0)
		status = runs_read(&runs, paths, &err);
	if (status == 0) {
		verdict.runs = &runs;
		judge(&budget, &out);
		outcome = verdict_outcome(&verdict);
		verdict.runs = NULL;
	}
	vec_deinit(&verdict.findings);
	runs_deinit(&runs);
	budget_deinit(&budget);
	vec_deinit(&paths[BASE]);
	vec_deinit(&paths[NEW]);
	status = tool_finish(&out, status, &err);
	return status ? status : (int)outcome;
}
