#include "lib/profile/meta.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "lib/base/utf8.h"
#include "lib/encoding/json_build.h"
#include "lib/encoding/json_text.h"

#define PREFIX "# pflame"
/* Room for a line of 64 MiB that is mostly one text. */
#define PARSE_COST_MAX ((uint64_t)128 << 20)
/* Lists the keys dropped for differing, so that joining a joined profile cannot bring them back. */
#define MIXED "mixed"

enum join_rule {
	KEEP_IF_EQUAL, /* a side that lacks the key does not count */
	KEEP_IF_IN_ALL,
	MUST_BE_EQUAL,
	ADD,
	ADD_SQUARES, /* as the errors of independent estimates do */
	KEEP_FIRST,
	KEEP_LEAST,
	LEAST_IF_IN_ALL,
	UNITE_IF_IN_ALL,
	JOIN_INSIDE,
	OWN_RULE,
};

/* In the order of writing. Other keys follow, sorted, and are kept if equal. */
static const struct key {
	const char *name;
	enum join_rule rule;
} known_keys[] = {
	{ "version", OWN_RULE },
	{ "event", KEEP_IF_EQUAL },
	{ "unit", MUST_BE_EQUAL },
	{ META_PARTIAL, KEEP_FIRST },
	{ META_EXIT_STATUS, KEEP_FIRST },
	{ "samples", ADD },
	{ "weight", ADD },
	{ "lost", ADD },
	{ "truncated", ADD },
	{ "unnamed", ADD },
	{ "estimated", ADD },
	{ "frame_pointer", ADD },
	{ "throttled", ADD },
	{ "unseen_system_time", ADD },
	{ "unsampled_time", ADD },
	{ "uneven", ADD },
	{ "runnable_time", ADD },
	{ "unseen_wait_time", ADD },
	{ "heap_peak", ADD },
	{ "heap_peak_error", ADD_SQUARES },
	{ "heap_unfreed", ADD },
	{ "heap_unfreed_error", ADD_SQUARES },
	{ "heap_allocated", ADD },
	{ "heap_allocated_error", ADD_SQUARES },
	{ "heap_allocations", ADD },
	{ "heap_allocations_error", ADD_SQUARES },
	{ "peak_resident", ADD },
	{ "runs", ADD },
	{ "duration", ADD },
	{ "start_time", KEEP_LEAST },
	{ "time_origin", KEEP_LEAST },
	{ "command", KEEP_IF_EQUAL },
	{ "sampler", KEEP_IF_EQUAL },
	{ "order", KEEP_IF_IN_ALL },
	{ META_THREAD_FRAMES, LEAST_IF_IN_ALL },
	{ "before", JOIN_INSIDE },
	{ "after", JOIN_INSIDE },
	{ MIXED, OWN_RULE },
	{ META_FRAME_KINDS, UNITE_IF_IN_ALL },
};

static enum join_rule rule_of(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(known_keys); i++) {
		if (strcmp(known_keys[i].name, name) == 0)
			return known_keys[i].rule;
	}
	return KEEP_IF_EQUAL;
}

static json_t *object_of(struct meta *meta)
{
	if (!meta->object)
		meta->object = must_allocate(json_pack("{si}", "version", META_VERSION));
	return meta->object;
}

void meta_deinit(struct meta *meta)
{
	json_decref(meta->object);
	meta->object = NULL;
}

static bool to_number(const json_t *value, struct weight *ret)
{
	char text[400]; /* the largest double, in full */

	*ret = weight_of(0);
	if (json_is_integer(value)) {
		ret->whole = json_integer_value(value);
		return json_integer_value(value) >= 0;
	}
	if (json_is_real(value))
		snprintf(text, sizeof(text), "%.9f", json_real_value(value));
	else if (json_is_string(value))
		snprintf(text, sizeof(text), "%s", json_string_value(value));
	else
		return false;
	return weight_parse(str_from(text), ret) == WEIGHT_VALID;
}

/* What a JSON integer cannot hold exactly in common parsers, jansson included, goes in a string. */
static json_t *from_number(struct weight number)
{
	if (!number.fraction && number.whole <= INT64_MAX)
		return json_integer((json_int_t)number.whole);

	struct buf text = { 0 };
	weight_format(&text, number);
	json_t *value = json_string(buf_cstr(&text));
	buf_deinit(&text);
	return value;
}

static bool is_mixed(const json_t *object, const char *key)
{
	return json_object_get(json_object_get(object, MIXED), key) != NULL;
}

static void mark_mixed(json_t *object, const char *key)
{
	if (!json_object_get(object, MIXED))
		json_set(object, MIXED, json_object());
	json_set(json_object_get(object, MIXED), key, json_true());
	json_object_del(object, key);
}

static bool is_less(const json_t *one, const json_t *other)
{
	struct weight a, b;

	return to_number(one, &a) && to_number(other, &b) && weight_compare(a, b) < 0;
}

static struct str text_of(const json_t *value)
{
	return str_from(json_is_string(value) ? json_string_value(value) : "");
}

static json_t *unite_sets(struct str one, struct str other)
{
	struct buf both = { 0 };

	while (one.len >= META_SET_ITEM_LEN && other.len >= META_SET_ITEM_LEN) {
		int order = memcmp(one.ptr, other.ptr, META_SET_ITEM_LEN);

		buf_add(&both, str_take(order < 0 ? one : other, META_SET_ITEM_LEN));
		one = str_skip(one, order <= 0 ? META_SET_ITEM_LEN : 0);
		other = str_skip(other, order >= 0 ? META_SET_ITEM_LEN : 0);
	}
	buf_add(&both, one.len > other.len ? one : other);

	/* NULL where text that is no such set was cut inside a character. */
	json_t *value = json_string(buf_cstr(&both));
	buf_deinit(&both);
	return value ? value : json_null();
}

static int join_objects(json_t *into, json_t *from, struct error *err);

static int join_values(json_t *into, const char *key, json_t *value, struct error *err)
{
	json_t *own = json_object_get(into, key);
	struct weight sum, addend;

	switch (rule_of(key)) {
	case KEEP_IF_EQUAL:
		if (own && !json_equal(own, value))
			mark_mixed(into, key);
		break;
	case MUST_BE_EQUAL:
		if (own && !json_equal(own, value))
			return error_set(
				err,
				"cannot add profiles whose %ss differ, %s and %s; use them one at a time, or make both with pcollapse --count",
				key, json_string_value(own), json_string_value(value));
		break;
	case ADD:
		to_number(own, &sum);
		to_number(value, &addend);
		if (!weight_add(&sum, addend))
			return error_set(err, "the metadata's \"%s\" adds up to more than 2^64 - 1",
					 key);
		json_set(into, key, from_number(sum));
		return 0;
	case ADD_SQUARES:
		to_number(own, &sum);
		to_number(value, &addend);
		sum = weight_of((uint64_t)fmin(
			ceil(hypot(weight_to_double(sum), weight_to_double(addend))), 0x1p63));
		json_set(into, key, from_number(sum));
		return 0;
	case KEEP_FIRST:
		break;
	case KEEP_LEAST:
		if (is_less(value, own))
			json_set(into, key, json_deep_copy(value));
		break;
	case LEAST_IF_IN_ALL:
		if (is_less(value, own))
			json_set(into, key, json_deep_copy(value));
		return 0;
	case UNITE_IF_IN_ALL:
		if (own)
			json_set(into, key, unite_sets(text_of(own), text_of(value)));
		return 0;
	case JOIN_INSIDE:
		if (own)
			return join_objects(own, value, err);
		break;
	case KEEP_IF_IN_ALL:
	case OWN_RULE:
		return 0;
	}
	if (!own && !is_mixed(into, key))
		json_set(into, key, json_deep_copy(value));
	return 0;
}

static int join_objects(json_t *into, json_t *from, struct error *err)
{
	const char *key;
	json_t *value;

	for (size_t i = 0; i < ARRAY_LEN(known_keys); i++) {
		key = known_keys[i].name;
		if (known_keys[i].rule == KEEP_IF_IN_ALL &&
		    !json_equal(json_object_get(into, key), json_object_get(from, key)))
			json_object_del(into, key);
		if ((known_keys[i].rule == UNITE_IF_IN_ALL ||
		     known_keys[i].rule == LEAST_IF_IN_ALL) &&
		    !json_object_get(from, key))
			json_object_del(into, key);
	}
	json_object_foreach (json_object_get(from, MIXED), key, value) {
		if (rule_of(key) == KEEP_IF_EQUAL)
			mark_mixed(into, key);
	}
	json_object_foreach (from, key, value) {
		if (join_values(into, key, value, err) < 0)
			return -1;
	}
	return 0;
}

int meta_join(struct meta *meta, const struct meta *other, struct error *err)
{
	if (!other->object)
		return 0;
	if (meta->object)
		return join_objects(meta->object, other->object, err);
	meta->object = must_allocate(json_deep_copy(other->object));
	return 0;
}

static int check_types(json_t *object, struct error *err)
{
	struct weight number;
	const char *key;
	json_t *value;

	json_object_foreach (object, key, value) {
		enum join_rule rule = rule_of(key);
		bool holds_keys = rule == JOIN_INSIDE || strcmp(key, MIXED) == 0;

		if ((rule == ADD || rule == ADD_SQUARES || rule == LEAST_IF_IN_ALL) &&
		    !to_number(value, &number))
			return error_set(err, "the metadata's \"%s\" is not a count", key);
		if (rule == MUST_BE_EQUAL && !json_is_string(value))
			return error_set(err, "the metadata's \"%s\" is not text", key);
		if (holds_keys && !json_is_object(value))
			return error_set(err, "the metadata's \"%s\" is not an object", key);
		if (rule == JOIN_INSIDE && check_types(value, err) < 0)
			return -1;
	}
	return 0;
}

/* The JSON of a metadata line, or nothing for any other line. */
static struct str json_of(struct str line)
{
	line = str_trim_left(line);
	if (!str_cut_prefix(&line, STR("#")))
		return STR("");
	line = str_trim_left(line);
	if (!str_cut_prefix(&line, STR("pflame")))
		return STR("");
	line = str_trim_left(line);
	return str_starts_with(line, STR("{")) ? line : STR("");
}

bool meta_is_line(struct str line)
{
	return json_of(line).len > 0;
}

static json_t *parse(struct str json, struct error *err)
{
	struct buf valid = { 0 };
	json_error_t problem;

	if (json_text_parse_cost(json) > PARSE_COST_MAX) {
		error_format(err, "the metadata has far too many values");
		return NULL;
	}
	/* A file saved in a legacy encoding has spoilt only the text meant for people. */
	utf8_add_valid(&valid, json);
	json_t *object = json_loadb(valid.data, valid.len, 0, &problem);
	buf_deinit(&valid);
	if (!object)
		error_format(err, "the metadata is not valid JSON (%s)", problem.text);
	return object;
}

enum meta_status meta_join_line(struct meta *meta, struct str line, struct error *err)
{
	struct meta parsed = { parse(json_of(line), err) };
	enum meta_status status = META_UNREADABLE;

	if (!parsed.object)
		return status;
	if (meta_number(&parsed, "version").whole > META_VERSION) {
		error_format(err,
			     "this profile is in a format newer than version %d; upgrade pflame",
			     META_VERSION);
		status = META_FAILED;
	} else if (check_types(parsed.object, err) == 0) {
		json_set(parsed.object, "version", json_integer(META_VERSION));
		status = meta_join(meta, &parsed, err) < 0 ? META_FAILED : META_JOINED;
	}
	meta_deinit(&parsed);
	return status;
}

void meta_format(const struct meta *meta, struct buf *buf)
{
	if (!meta->object)
		return;

	json_t *others = must_allocate(json_copy(meta->object));
	char separator = '{';

	buf_add(buf, STR(PREFIX " "));
	for (size_t i = 0; i < ARRAY_LEN(known_keys); i++) {
		const char *key = known_keys[i].name;

		if (!meta_has(meta, key))
			continue;
		buf_printf(buf, "%c\"%s\":", separator, key);
		json_text_add(buf, json_object_get(meta->object, key));
		json_object_del(others, key);
		separator = ',';
	}
	if (json_object_size(others)) {
		size_t opening_brace = buf->len;

		json_text_add(buf, others);
		buf->data[opening_brace] = separator;
	} else {
		buf_add_char(buf, '}');
	}
	buf_add_char(buf, '\n');
	json_decref(others);
}

bool meta_event_has_waits(struct str event)
{
	event = str_split(&event, ':');
	return str_equal(event, STR(EVENT_WALL_CLOCK)) || str_equal(event, STR(EVENT_OFF_CPU));
}

const char *meta_unit_of(struct str event, bool has_periods)
{
	if (!has_periods)
		return "samples";
	if (meta_event_has_waits(event) || str_equal(event, STR(EVENT_PERF_OFF_CPU)))
		return "ns";
	if (str_equal(event, STR(EVENT_HEAP_PEAK)) || str_equal(event, STR(EVENT_HEAP_UNFREED)) ||
	    str_equal(event, STR(EVENT_HEAP_ALLOCATED)))
		return "bytes";
	/* "cpu-clock", "cpu-clock:u", "task-clock/period=1000/" */
	event = str_split(&event, ':');
	event = str_split(&event, '/');
	return str_equal(event, STR("cpu-clock")) || str_equal(event, STR("task-clock")) ? "ns"
											 : "events";
}

/* perf's letters. Only 'p' can be repeated, which tells most tracepoints from them. */
static bool are_modifiers(struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];

		if (!str_find_char(STR("ukhpPGHSDIWebRX"), c) ||
		    (c != 'p' && str_find_char(str_take(text, i), c)))
			return false;
	}
	return true;
}

static struct str without_modifiers(struct str event)
{
	const char *colon = str_find_last_char(event, ':');
	/* In "probe_app:hub", the user has chosen the name. */
	bool is_probe = str_starts_with(event, STR("probe")) && colon == str_find_char(event, ':');

	if (colon && !is_probe && are_modifiers(str_between(colon + 1, str_end(event))))
		return str_between(event.ptr, colon);
	return event;
}

/* Whether a term says when to sample or what to keep, as against what to count. */
static bool is_sampling_term(struct str term)
{
	static const char *const keys[] = {
		"period", "freq",    "call-graph", "stack-size", "max-stack",    "branch_type",
		"time",   "inherit", "no-inherit", "overwrite",  "no-overwrite", "name",
	};
	struct str key = str_split(&term, '=');

	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		if (str_equal(key, str_from(keys[i])))
			return true;
	}
	return false;
}

static struct str usual_spelling(struct str name)
{
	static const char *const aliases[][2] = {
		{ "task-clock", "cpu-clock" },      { "cpu-cycles", "cycles" },
		{ "cpu_cycles", "cycles" },         { "branch-instructions", "branches" },
		{ "faults", "page-faults" },        { "cs", "context-switches" },
		{ "migrations", "cpu-migrations" },
	};

	for (size_t i = 0; i < ARRAY_LEN(aliases); i++) {
		if (str_equal(name, str_from(aliases[i][0])))
			return str_from(aliases[i][1]);
	}
	return name;
}

/* An event is NAME:MODIFIERS, NAME/TERMS/MODIFIERS or PMU/TERMS/MODIFIERS. */
static void add_what_is_counted(struct buf *text, struct str event)
{
	struct str head = str_split(&event, '/'), terms = str_split(&event, '/');
	bool is_core = str_equal(head, STR("cpu")) || str_starts_with(head, STR("cpu_")) ||
		       str_starts_with(head, STR("armv"));

	if (!is_core || !terms.len)
		buf_add(text, usual_spelling(without_modifiers(head)));
	while (terms.len) {
		struct str term = without_modifiers(str_split(&terms, ','));

		if (is_sampling_term(term))
			continue;
		if (text->len)
			buf_add_char(text, ',');
		buf_add(text, usual_spelling(term));
	}
}

bool meta_events_are_alike(const char *one, const char *other)
{
	struct buf a = { 0 }, b = { 0 };

	add_what_is_counted(&a, str_from(one));
	add_what_is_counted(&b, str_from(other));

	bool are_alike = str_equal(buf_str(&a), buf_str(&b));
	buf_deinit(&a);
	buf_deinit(&b);
	return are_alike;
}

bool meta_has(const struct meta *meta, const char *key)
{
	return json_object_get(meta->object, key) != NULL;
}

bool meta_is_mixed(const struct meta *meta, const char *key)
{
	return is_mixed(meta->object, key);
}

void meta_remove(struct meta *meta, const char *key)
{
	json_object_del(meta->object, key);
}

void meta_remove_everywhere(struct meta *meta, const char *key)
{
	meta_remove(meta, key);
	for (size_t i = 0; i < ARRAY_LEN(known_keys); i++) {
		if (known_keys[i].rule == JOIN_INSIDE)
			json_object_del(json_object_get(meta->object, known_keys[i].name), key);
	}
}

void meta_drop_all_but_partial(struct meta *meta)
{
	struct meta rest = { 0 };

	if (meta_has(meta, META_PARTIAL))
		json_set(object_of(&rest), META_PARTIAL,
			 json_incref(json_object_get(meta->object, META_PARTIAL)));
	meta_deinit(meta);
	*meta = rest;
}

const char *meta_text(const struct meta *meta, const char *key)
{
	return json_string_value(json_object_get(meta->object, key));
}

bool meta_text_is(const struct meta *meta, const char *key, const char *text)
{
	const char *own = meta_text(meta, key);

	return own && strcmp(own, text) == 0;
}

bool meta_texts_differ(const struct meta *one, const struct meta *other, const char *key)
{
	const char *a = meta_text(one, key), *b = meta_text(other, key);

	return a && b && strcmp(a, b) != 0;
}

void meta_set_text(struct meta *meta, const char *key, struct str text)
{
	struct buf valid = { 0 };

	utf8_add_valid(&valid, text);
	json_set(object_of(meta), key, json_string(buf_cstr(&valid)));
	buf_deinit(&valid);
}

struct weight meta_number(const struct meta *meta, const char *key)
{
	struct weight number;

	return to_number(json_object_get(meta->object, key), &number) ? number : weight_of(0);
}

void meta_set_number(struct meta *meta, const char *key, struct weight number)
{
	json_set(object_of(meta), key, from_number(number));
}
