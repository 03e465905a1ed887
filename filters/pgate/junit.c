/* JUnit XML, which CI services show as a list of tests. */
#include "filters/pgate/verdict.h"
#include "lib/encoding/xml.h"

struct suite {
	struct buf cases;
	size_t tests, failures, errors;
};

static void add_lines(struct buf *out, struct str lines)
{
	for (const char *end; (end = str_find_char(lines, '\n'));) {
		xml_add_text(out, str_between(lines.ptr, end));
		buf_add_char(out, '\n');
		lines = str_between(end + 1, str_end(lines));
	}
	xml_add_text(out, lines);
}

/* A test that passed has no element. The details' first line is the message. */
static void add_case(struct suite *suite, const char *group, struct str name, const char *element,
		     struct str details)
{
	struct buf *out = &suite->cases;
	struct str rest = details;

	suite->tests++;
	buf_printf(out, "<testcase classname=\"pgate.%s\" name=\"", group);
	xml_add_text(out, name);
	if (!element) {
		buf_add(out, STR("\"/>\n"));
		return;
	}
	++*(strcmp(element, "error") == 0 ? &suite->errors : &suite->failures);
	buf_printf(out, "\"><%s message=\"", element);
	xml_add_text(out, str_split(&rest, '\n'));
	buf_add(out, STR("\">"));
	add_lines(out, details);
	buf_printf(out, "</%s></testcase>\n", element);
}

/* A failed test for each finding of one kind, or one that passes if there is none. */
static void add_findings(struct suite *suite, const struct verdict *verdict, bool of_budget)
{
	const char *group = of_budget ? "budget" : "functions";
	struct buf name = { 0 }, details = { 0 };
	size_t earlier = suite->tests;

	vec_foreach (finding, &verdict->findings) {
		if (finding->is_over_budget != of_budget)
			continue;
		name.len = details.len = 0;
		verdict_add_name(&name, finding->name);
		/* A function may have two limits, and services show one test of each name. */
		if (of_budget)
			buf_printf(&name, " (%s)", metric_words[finding->metric]);
		verdict_add_change(&details, verdict, finding);
		buf_add(&details, STR("\nin "));
		verdict_add_path(&details, verdict, finding);
		add_case(suite, group, buf_str(&name), "failure", buf_str(&details));
	}
	if (suite->tests == earlier)
		add_case(suite, group, str_from(group), NULL, STR(""));
	buf_deinit(&name);
	buf_deinit(&details);
}

static void add_totals(struct suite *suite, const struct verdict *verdict)
{
	struct buf details = { 0 };

	for (enum total which = 0; which < TOTALS; which++) {
		if (!verdict->is_over[which] && !(which == TOTAL_WEIGHT && verdict->has_max_total))
			continue;
		details.len = 0;
		verdict_add_total(&details, verdict, which);
		add_case(suite, "total", str_from(total_keys[which]),
			 verdict->is_over[which] ? "failure" : NULL, buf_str(&details));
	}
	buf_deinit(&details);
}

static void add_cases(struct suite *suite, const struct verdict *verdict)
{
	if (verdict_outcome(verdict) == OUTCOME_TROUBLE) {
		add_case(suite, "recordings", STR("recordings"), "error",
			 buf_str(&verdict->runs->problems));
		return;
	}
	if (runs_have_base(verdict->runs))
		add_findings(suite, verdict, false);
	if (verdict->limits)
		add_findings(suite, verdict, true);
	add_totals(suite, verdict);
}

void write_junit(const struct verdict *verdict, struct buf *out)
{
	struct suite suite = { 0 };
	struct buf text = { 0 };

	add_cases(&suite, verdict);
	verdict_add_totals(&text, verdict);
	verdict_add_notes(&text, verdict);

	buf_printf(out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		   "<testsuite name=\"pgate\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
		   suite.tests, suite.failures, suite.errors);
	buf_add(out, buf_str(&suite.cases));
	buf_add(out, STR("<system-out>"));
	add_lines(out, buf_str(&text));
	buf_add(out, STR("</system-out>\n</testsuite>\n</testsuites>\n"));
	buf_deinit(&suite.cases);
	buf_deinit(&text);
}
