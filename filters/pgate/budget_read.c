#include <jansson.h>

#include "filters/pgate/budget.h"
#include "lib/encoding/json_text.h"
#include "lib/input/input.h"
#include "lib/profile/percent.h"

/* Room for some 200,000 limits. */
#define PARSE_COST_MAX ((uint64_t)128 << 20)
#define EXAMPLE "{\"limits\": [{\"function\": \"malloc\", \"max_total\": \"5%%\"}]}"

static const char *const metric_keys[METRICS] = {
	[METRIC_SELF] = "max_self",
	[METRIC_TOTAL] = "max_total",
};

/* A misspelt key would otherwise be a limit that silently never applies. */
static int check_keys(json_t *object, const char *const *known, struct error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach (object, key, value) {
		if (option_choose(key, known, err) < 0)
			return error_set(err, "unknown key \"%s\"; %s", key, err->text);
	}
	return 0;
}

/* A bare 0.5 could mean a half or half a percent. */
static int read_share(const json_t *value, const char *key, double *share, struct error *err)
{
	const char *text = json_string_value(value);
	struct weight percent;

	if (!text || !str_ends_with(str_from(text), STR("%")) ||
	    option_percent(text, &percent, err) < 0)
		return error_set(
			err,
			"\"%s\" must be a percentage from 0 to 100 in quotes, such as \"2.5%%\"",
			key);
	*share = weight_to_double(percent) / 100;
	return 0;
}

static int read_subject(struct budget *budget, const json_t *object, struct limit *limit,
			struct error *err)
{
	const json_t *function = json_object_get(object, "function");
	const json_t *match = json_object_get(object, "match");

	limit->name = json_string_value(function ? function : match);
	if (!limit->name || !*limit->name || (function && match))
		return error_set(
			err,
			"give either \"function\" with a name, or \"match\" with a regular expression");
	if (!match)
		return 0;
	if (option_pattern(limit->name, &budget->patterns, err) < 0)
		return error_set(err, "\"match\": %s", err->text);
	limit->pattern = vec_last(&budget->patterns.patterns);
	return 0;
}

static int read_limit(struct budget *budget, json_t *object, struct error *err)
{
	static const char *const keys[] = { "function", "match",   "max_total",
					    "max_self", "comment", NULL };
	size_t earlier = budget->limits.count;
	struct limit limit = { 0 };

	if (!json_is_object(object))
		return error_set(err, "expected an object, as in " EXAMPLE);
	if (check_keys(object, keys, err) < 0 || read_subject(budget, object, &limit, err) < 0)
		return -1;
	for (limit.metric = 0; limit.metric < METRICS; limit.metric++) {
		const json_t *value = json_object_get(object, metric_keys[limit.metric]);

		if (!value)
			continue;
		if (read_share(value, metric_keys[limit.metric], &limit.most, err) < 0)
			return -1;
		vec_push(&budget->limits, limit);
	}
	if (budget->limits.count == earlier)
		return error_set(err, "give \"max_total\" or \"max_self\"");
	return 0;
}

static int read_limits(struct budget *budget, struct error *err)
{
	static const char *const keys[] = { "limits", "comment", NULL };
	const json_t *limits = json_object_get(budget->document, "limits");

	if (check_keys(budget->document, keys, err) < 0)
		return error_set(err, "%s, as in " EXAMPLE, err->text);
	if (!json_array_size(limits))
		return error_set(err, "there are no limits; a budget looks like " EXAMPLE);
	for (size_t i = 0; i < json_array_size(limits); i++) {
		if (read_limit(budget, json_array_get(limits, i), err) < 0)
			return error_set(err, "limit %zu: %s", i + 1, err->text);
	}
	return 0;
}

/* As against a title, such as "[CI] Budget". JSON that has lost its first brace counts too. */
static bool starts_as_json(struct str line)
{
	if (str_cut_prefix(&line, STR("[")) && !(line = str_trim_left(line)).len)
		return true;
	return str_starts_with(line, STR("{")) || str_starts_with(line, STR("]")) ||
	       (str_starts_with(line, STR("\"")) && str_find(line, STR("\":")));
}

static int parse(struct budget *budget, struct input *in, struct error *err)
{
	struct buf text = { 0 };
	json_error_t why;
	struct str line;
	bool has_started = false;
	int status;

	while ((status = input_line(in, &line, err)) > 0) {
		/* What is not the JSON becomes blank lines, which keeps the numbering. */
		if (str_starts_with(str_trim_left(line), STR("#")))
			line.len = 0;
		has_started = has_started || starts_as_json(str_trim_left(line));
		if (has_started)
			buf_add(&text, line);
		buf_add_char(&text, '\n');
		if (text.len > INPUT_LINE_MAX) {
			status = error_set(err, "%s: a budget may have at most 64 MiB", in->name);
			break;
		}
	}
	if (status == 0 && !has_started)
		status = error_set(
			err, "%s: not valid JSON: it holds no object; a budget looks like " EXAMPLE,
			in->name);
	if (status == 0 && json_text_parse_cost(buf_str(&text)) > PARSE_COST_MAX)
		status = error_set(err, "%s: this has far too many values for a budget", in->name);
	if (status == 0) {
		budget->document =
			json_loadb(buf_cstr(&text), text.len, JSON_REJECT_DUPLICATES, &why);
		if (!budget->document)
			status = error_set(
				err, "%s:%d: not valid JSON: %s; a budget looks like " EXAMPLE,
				in->name, why.line, why.text);
		else if (read_limits(budget, err) < 0)
			status = error_set(err, "%s: %s", in->name, err->text);
	}
	buf_deinit(&text);
	return status;
}

int budget_read(struct budget *budget, const char *path, struct error *err)
{
	struct input in;

	if (input_open(&in, path, true, err) < 0)
		return -1;

	int status = parse(budget, &in, err);
	input_close(&in);
	return status;
}

void budget_deinit(struct budget *budget)
{
	vec_deinit(&budget->limits);
	pattern_set_deinit(&budget->patterns);
	json_decref(budget->document);
}
