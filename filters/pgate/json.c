/* JSON, for scripts. pgate(1) lists the keys. */
#include <math.h>

#include "filters/pgate/verdict.h"
#include "lib/json_build.h"

static json_t *percent_from(double share)
{
	return json_real(round(share * 1e6) / 1e4);
}

static json_t *lines_of(struct str lines)
{
	json_t *array = json_array();

	while (lines.len)
		json_push(array, json_string_of(str_split(&lines, '\n')));
	return array;
}

static json_t *path_of(const struct verdict *verdict, const struct finding *finding)
{
	json_t *array = json_array();
	size_t count;
	uint32_t *nodes = verdict_path(verdict, finding, &count);

	for (size_t i = 0; i < count; i++)
		json_push(array, json_string_of(profile_name(&verdict->runs->joint, nodes[i])));
	free(nodes);
	return array;
}

static json_t *amount_of(const struct runs *runs, const struct amount *amount, int side)
{
	if (!runs->sampling[side].runs)
		return json_null();
	return json_pack("{sosf}", "percent", percent_from(runs_share(runs, amount, side)),
			 "weight", amount->weight[side].mean);
}

static json_t *finding_of(const struct verdict *verdict, const struct finding *finding)
{
	json_t *object = json_object();

	json_set(object, "name", json_string_of(finding->name));
	json_set(object, "path", path_of(verdict, finding));
	json_set(object, "kind", json_string(finding->is_over_budget ? "budget" : "rise"));
	json_set(object, "metric", json_string(metric_words[finding->metric]));
	json_set(object, "points", percent_from(finding->excess));
	json_set(object, "base", amount_of(verdict->runs, &finding->amount, BASE));
	json_set(object, "new", amount_of(verdict->runs, &finding->amount, NEW));
	if (finding->is_over_budget)
		json_set(object, "limit_percent", percent_from(finding->limit));
	return object;
}

static json_t *side_of(const struct side *side)
{
	if (!side->runs.count)
		return json_null();
	return json_pack("{sIsosf}", "runs", (json_int_t)side->runs.count, "samples",
			 side->samples > 0 ? json_integer(llround(fmin(1e18, side->samples)))
					   : json_null(),
			 "weight", side->total.mean);
}

static json_t *total_of(const struct verdict *verdict)
{
	const struct runs *runs = verdict->runs;
	json_t *object = json_object();

	json_set(object, "base", side_of(&runs->sides[BASE]));
	json_set(object, "new", side_of(&runs->sides[NEW]));
	json_set(object, "change_percent",
		 verdict_totals_compare(verdict) ? percent_from(verdict_total_change(verdict))
						 : json_null());
	json_set(object, "limit_percent",
		 verdict->has_max_total ? percent_from(verdict->max_total) : json_null());
	json_set(object, "exceeded", json_boolean(verdict->total_is_over));
	return object;
}

void write_json(const struct verdict *verdict, struct buf *out)
{
	static const char *const outcomes[] = {
		[OUTCOME_PASS] = "pass", [OUTCOME_FAIL] = "fail", [OUTCOME_TROUBLE] = "trouble"
	};
	const char *unit = meta_text(&verdict->runs->sides[NEW].meta, "unit");
	json_t *object = json_object(), *regressions = json_array();
	struct buf notes = { 0 };

	vec_foreach (finding, &verdict->findings)
		json_push(regressions, finding_of(verdict, finding));
	verdict_add_notes(&notes, verdict);
	json_set(object, "verdict", json_string(outcomes[verdict_outcome(verdict)]));
	json_set(object, "unit", unit ? json_string(unit) : json_null());
	json_set(object, "total", total_of(verdict));
	json_set(object, "tests", json_integer((json_int_t)verdict->tests));
	json_set(object, "regressions", regressions);
	json_set(object, "problems", lines_of(buf_str(&verdict->runs->problems)));
	json_set(object, "notes", lines_of(buf_str(&notes)));

	char *text = must_allocate(json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION(15)));
	buf_printf(out, "%s\n", text);
	free(text);
	json_decref(object);
	buf_deinit(&notes);
}
