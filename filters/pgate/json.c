/* JSON, for scripts. pgate(1) lists the keys. */
#include <math.h>

#include "filters/pgate/verdict.h"
#include "lib/encoding/json_build.h"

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

static json_t *amount_of(const struct runs *runs, const struct finding *finding, int side)
{
	if (!runs->sampling[side].runs)
		return json_null();
	return json_pack("{sosf}", "percent", percent_from(finding->share[side]), "weight",
			 finding->weight[side]);
}

static json_t *finding_of(const struct verdict *verdict, const struct finding *finding)
{
	json_t *object = json_object();

	json_set(object, "name", json_string_of(finding->name));
	json_set(object, "path", path_of(verdict, finding));
	json_set(object, "kind", json_string(finding->is_over_budget ? "budget" : "rise"));
	json_set(object, "metric", json_string(metric_words[finding->metric]));
	json_set(object, "points", percent_from(finding->excess));
	json_set(object, "base", amount_of(verdict->runs, finding, BASE));
	json_set(object, "new", amount_of(verdict->runs, finding, NEW));
	if (finding->is_over_budget)
		json_set(object, "limit_percent", percent_from(finding->limit));
	return object;
}

static json_t *side_of(const struct side *side, enum total which)
{
	if (!side->runs.count)
		return json_null();
	if (which != TOTAL_WEIGHT)
		return json_real(side->totals[which].mean);
	return json_pack("{sIsosf}", "runs", (json_int_t)side->runs.count, "samples",
			 side->samples > 0 ? json_integer(llround(fmin(1e18, side->samples)))
					   : json_null(),
			 "weight", side->totals[which].mean);
}

static json_t *total_of(const struct verdict *verdict, enum total which)
{
	const struct runs *runs = verdict->runs;

	if (!runs_give(runs, which))
		return json_null();

	bool can_compare = verdict_can_compare(verdict, which);
	/* If it is not shown, it is judged as the total. */
	enum total judged = verdict_shows(verdict, which) ? which : TOTAL_WEIGHT;
	json_t *object = json_object();
	json_set(object, "base", side_of(&runs->sides[BASE], which));
	json_set(object, "new", side_of(&runs->sides[NEW], which));
	json_set(object, "change_percent",
		 can_compare ? percent_from(verdict_change(verdict, which)) : json_null());
	json_set(object, "limit_percent",
		 can_compare ? percent_from(verdict->total_limits[judged]) : json_null());
	json_set(object, "exceeded", json_boolean(verdict->is_over[judged]));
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
	for (enum total which = 0; which < TOTALS; which++)
		json_set(object, total_keys[which], total_of(verdict, which));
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
