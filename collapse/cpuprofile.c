/* V8's .cpuprofile, from Chrome and node --cpu-prof: a call tree, and the node of each sample. */
#include <math.h>

#include "collapse/import_json.h"
#include "lib/clock.h"

#define DAMAGED "the cpuprofile is damaged: "
#define NO_PARENT UINT32_MAX
/* 146 years, so that sums of times cannot overflow. */
#define TIME_MAX_NS 0x1p62L

struct node {
	uint32_t parent;
	uint64_t samples, time_ns; /* not yet handed over */
};

struct tick {
	uint64_t time_ns;
	uint32_t arrival, node;
};

struct reader {
	struct sink *sink;
	struct error *err;
	struct intmap places; /* from a node's id */
	VEC(struct node) nodes;
	struct frame_store frames; /* an entry for each node */
	VEC(struct tick) ticks;
	bool has_root; /* the node that stands for no frame */
};

/* A position's file can hold no colon: "file:///a.js" is "/a.js", and "node:fs" is "node/fs". */
static void add_script_path(struct buf *path, struct str url)
{
	const char *scheme_end = str_find(url, STR("://"));

	buf_add_replacing(path, scheme_end ? str_between(scheme_end + 3, str_end(url)) : url, ':',
			  '/');
}

static void add_frame(struct reader *reader, const json_t *call, json_int_t first_line)
{
	json_int_t line = json_integer_value(json_object_get(call, "lineNumber"));
	struct raw_frame raw = { .symbol = import_json_text(call, "functionName") };
	frame_list *frames = &reader->frames.frames;
	struct buf path = { 0 };

	add_script_path(&path, import_json_text(call, "url"));
	raw.module = buf_str(&path);
	if (!raw.symbol.len)
		raw.symbol = STR("(anonymous)");
	if (!reader->has_root && !raw.module.len && str_equal(raw.symbol, STR("(root)"))) {
		reader->has_root = true;
	} else {
		import_frame(reader->sink, &raw, raw.module,
			     line >= first_line ? (uint64_t)(line - first_line) + 1 : 0, frames);
		if (raw.module.len)
			vec_last(frames).flags =
				(vec_last(frames).flags & ~FRAME_KERNEL) | FRAME_JIT;
	}
	frame_store_end_entry(&reader->frames);
	buf_deinit(&path);
}

static int find_node(struct reader *reader, const json_t *id, uint32_t *ret)
{
	*ret = json_is_integer(id) ? intmap_get(&reader->places, json_integer_value(id))
				   : INTMAP_NONE;
	if (*ret >= reader->nodes.count)
		return error_set(reader->err, DAMAGED "it refers to a node that is missing");
	return 0;
}

static int link_nodes(struct reader *reader, uint32_t parent, uint32_t child)
{
	uint32_t *link = &reader->nodes.items[child].parent;

	if (*link != NO_PARENT && *link != parent)
		return error_set(reader->err, DAMAGED "a node has two parents");
	*link = parent;
	return 0;
}

/* Profiles that were cut from a trace name each node's parent instead of its children. */
static int read_links(struct reader *reader, const json_t *node, uint32_t place)
{
	const json_t *children = json_object_get(node, "children");
	const json_t *parent = json_object_get(node, "parent");
	uint32_t other;

	for (size_t i = 0; i < json_array_size(children); i++) {
		if (find_node(reader, json_array_get(children, i), &other) < 0 ||
		    link_nodes(reader, place, other) < 0)
			return -1;
	}
	if (!json_is_integer(parent))
		return 0;
	return find_node(reader, parent, &other) < 0 ? -1 : link_nodes(reader, other, place);
}

static int read_nodes(struct reader *reader, const json_t *nodes)
{
	if (!json_is_array(nodes))
		return error_set(reader->err, "this JSON lacks the nodes of a cpuprofile");
	for (uint32_t i = 0; i < json_array_size(nodes); i++) {
		const json_t *node = json_array_get(nodes, i);
		const json_t *id = json_object_get(node, "id");

		if (!json_is_integer(id) ||
		    intmap_get(&reader->places, json_integer_value(id)) != INTMAP_NONE)
			return error_set(reader->err, DAMAGED "a node has no id of its own");
		intmap_put(&reader->places, json_integer_value(id), i);
		vec_push(&reader->nodes, (struct node){ .parent = NO_PARENT });
		add_frame(reader, json_object_get(node, "callFrame"), 0);
	}
	for (uint32_t i = 0; i < reader->nodes.count; i++) {
		if (read_links(reader, json_array_get(nodes, i), i) < 0)
			return -1;
	}
	return 0;
}

static int add_stack(struct reader *reader, uint32_t node, struct sample_sum sum,
		     const struct tick *tick)
{
	struct sample sample = { .fields = SAMPLE_SUM, .event = STR(""), .sum = sum };

	for (size_t depth = 0; node != NO_PARENT; node = reader->nodes.items[node].parent) {
		if (depth++ == reader->nodes.count)
			return error_set(reader->err, DAMAGED "a node is its own ancestor");
		if (import_entry(reader->sink, &reader->frames, node, reader->err) < 0)
			return -1;
	}
	if (tick) {
		sample.fields |= SAMPLE_TIME;
		sample.time_ns = tick->time_ns;
		sample.sum.in_order = true;
	}
	return import_sample(reader->sink, &sample, reader->err);
}

static int add_totals(struct reader *reader, bool has_times)
{
	for (uint32_t i = 0; i < reader->nodes.count; i++) {
		const struct node *node = &reader->nodes.items[i];
		struct sample_sum sum = { .weight = weight_of(has_times ? node->time_ns
									: node->samples),
					  .samples = node->samples,
					  .unit = has_times ? "ns" : "samples" };

		if (node->samples && add_stack(reader, i, sum, NULL) < 0)
			return -1;
	}
	return 0;
}

static uint64_t to_ns(long double us)
{
	return (uint64_t)fminl(fmaxl(roundl(us * NS_PER_US), 0), TIME_MAX_NS);
}

static int compare_ticks(const void *left, const void *right)
{
	const struct tick *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* V8 writes some samples late, with a negative delta, so they are sorted. */
static int read_ticks(struct reader *reader, const json_t *samples, const json_t *deltas)
{
	long double time_us = 0;

	if (deltas && json_array_size(deltas) != json_array_size(samples))
		return error_set(reader->err, DAMAGED "it does not have one time for each sample");
	for (uint32_t i = 0; i < json_array_size(samples); i++) {
		struct tick tick = { .arrival = i };

		if (deltas && !json_is_number(json_array_get(deltas, i)))
			return error_set(reader->err, DAMAGED "a time is not a number");
		if (find_node(reader, json_array_get(samples, i), &tick.node) < 0)
			return -1;
		time_us += import_json_number(json_array_get(deltas, i));
		tick.time_ns = to_ns(time_us);
		vec_push(&reader->ticks, tick);
	}
	vec_sort(&reader->ticks, compare_ticks);
	return 0;
}

/* A sample lasts until the next. With no end after the last, that one lasts as long as the mean. */
static uint64_t end_of_ticks(const struct reader *reader, const json_t *document)
{
	uint64_t end_ns = to_ns(import_json_number(json_object_get(document, "endTime")) -
				import_json_number(json_object_get(document, "startTime")));
	uint64_t last_ns = vec_last(&reader->ticks).time_ns;

	return end_ns > last_ns ? end_ns : last_ns + last_ns / reader->ticks.count;
}

static int add_ticks(struct reader *reader, const json_t *document, bool has_times)
{
	const struct fold_settings *settings = reader->sink->settings;
	bool one_by_one = has_times && (settings->time_order || settings->range.is_set);
	uint64_t end_ns = end_of_ticks(reader, document);

	vec_foreach (tick, &reader->ticks) {
		uint64_t lasts_ns = (tick == &vec_last(&reader->ticks) ? end_ns : tick[1].time_ns) -
				    tick->time_ns;
		struct sample_sum sum = { .weight = weight_of(lasts_ns),
					  .samples = 1,
					  .unit = "ns" };

		if (one_by_one && add_stack(reader, tick->node, sum, tick) < 0)
			return -1;
		reader->nodes.items[tick->node].samples++;
		reader->nodes.items[tick->node].time_ns += lasts_ns;
	}
	return one_by_one ? 0 : add_totals(reader, has_times);
}

static int read_hits(struct reader *reader, const json_t *node, size_t place)
{
	json_int_t hits = json_integer_value(json_object_get(node, "hitCount"));

	if (hits < 0)
		return error_set(reader->err, DAMAGED "a hit count is negative");
	reader->nodes.items[place].samples = hits;
	return 0;
}

static int read_profile(struct reader *reader, const json_t *document)
{
	const json_t *nodes = json_object_get(document, "nodes");
	const json_t *deltas = json_object_get(document, "timeDeltas");

	if (read_nodes(reader, nodes) < 0 ||
	    read_ticks(reader, json_object_get(document, "samples"), deltas) < 0)
		return -1;
	if (reader->ticks.count)
		return add_ticks(reader, document, deltas != NULL);
	for (size_t i = 0; i < reader->nodes.count; i++) {
		if (read_hits(reader, json_array_get(nodes, i), i) < 0)
			return -1;
	}
	return add_totals(reader, false);
}

/* The older form, as v8-profiler writes it: nested nodes, of which only the hit counts are read. */
static int read_nested(struct reader *reader, const json_t *head)
{
	VEC(const json_t *) nodes = { 0 };
	int status = 0;

	vec_push(&nodes, head);
	vec_push(&reader->nodes, (struct node){ .parent = NO_PARENT });
	for (uint32_t i = 0; i < nodes.count && status == 0; i++) {
		const json_t *node = nodes.items[i];
		const json_t *children = json_object_get(node, "children");

		add_frame(reader, node, 1);
		status = read_hits(reader, node, i);
		for (size_t k = 0; k < json_array_size(children); k++) {
			vec_push(&nodes, json_array_get(children, k));
			vec_push(&reader->nodes, (struct node){ .parent = i });
		}
	}
	vec_deinit(&nodes);
	return status < 0 ? -1 : add_totals(reader, false);
}

static int read_document(json_t *document, struct sink *sink, struct error *err)
{
	struct reader reader = { .sink = sink, .err = err };
	/* The inspector's Profiler.stop wraps its answer. */
	const json_t *wrapped = json_object_get(document, "profile");
	const json_t *head = json_object_get(document, "head");
	int status = head ? read_nested(&reader, head)
			  : read_profile(&reader, wrapped ? wrapped : document);

	intmap_deinit(&reader.places);
	vec_deinit(&reader.nodes);
	frame_store_deinit(&reader.frames);
	vec_deinit(&reader.ticks);
	return status;
}

static int read_cpuprofile(struct input *in, struct sink *sink, struct error *err)
{
	return import_json(in, sink, read_document, err);
}

const struct format format_cpuprofile = { .name = "V8 cpuprofile",
					  .content = CONTENT_CPUPROFILE,
					  .read = read_cpuprofile };
