/* V8's .cpuprofile, from Chrome and node --cpu-prof: a call tree, and the node of each sample. */
#include "collapse/cpuprofile.h"

#include <math.h>
#include <sys/param.h>

#include "lib/base/clock.h"

#define DAMAGED "the cpuprofile is damaged: "
#define NO_PARENT UINT32_MAX
/* 73 years, so that sums of times cannot overflow. */
#define TIME_MAX_NS 0x1p61L

struct node {
	const json_t *json;
	uint32_t parent;
	bool is_idle;
	uint64_t samples, time_ns; /* not yet handed over */
};

struct tick {
	int64_t time_ns; /* from the start, which a late sample can precede */
	uint32_t arrival, node;
};

struct reader {
	struct sink *sink;
	struct error *err;
	struct sample thread;
	bool is_in_trace;     /* else the profile's first sample is at 0, whatever its clock says */
	int64_t start_ns;     /* what is added to a tick's time */
	struct intmap places; /* from a node's id */
	VEC(struct node) nodes;
	struct frame_store frames; /* an entry for each node */
	VEC(struct tick) ticks;
	bool has_root; /* the node that stands for no frame */
};

/* Older nodes have no callFrame, and count their lines from 1. */
static void add_frame(struct reader *reader, const json_t *node)
{
	const json_t *call_frame = json_object_get(node, "callFrame");
	const json_t *call = call_frame ? call_frame : node;
	json_int_t first_line = call_frame ? 0 : 1;
	json_int_t line = json_integer_value(json_object_get(call, "lineNumber"));
	struct raw_frame raw = { .symbol = import_json_text(call, "functionName") };
	frame_list *frames = &reader->frames.frames;
	struct buf path = { 0 };

	import_add_script_path(&path, import_json_text(call, "url"));
	raw.module = buf_str(&path);
	vec_last(&reader->nodes).is_idle = !raw.module.len && str_equal(raw.symbol, STR("(idle)"));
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

static void add_node(struct reader *reader, const json_t *node, uint32_t parent)
{
	vec_push(&reader->nodes, (struct node){ .json = node, .parent = parent });
	add_frame(reader, node);
}

static int read_ids(struct reader *reader)
{
	for (uint32_t i = 0; i < reader->nodes.count; i++) {
		const json_t *id = json_object_get(reader->nodes.items[i].json, "id");

		if (!json_is_integer(id) ||
		    intmap_get(&reader->places, json_integer_value(id)) != INTMAP_NONE)
			return error_set(reader->err, DAMAGED "a node has no id of its own");
		intmap_put(&reader->places, json_integer_value(id), i);
	}
	return 0;
}

static int read_node_list(struct reader *reader, const json_t *nodes)
{
	if (!json_is_array(nodes))
		return error_set(reader->err, "this JSON lacks the nodes of a cpuprofile");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		add_node(reader, json_array_get(nodes, i), NO_PARENT);
	if (read_ids(reader) < 0)
		return -1;
	for (uint32_t i = 0; i < reader->nodes.count; i++) {
		if (read_links(reader, json_array_get(nodes, i), i) < 0)
			return -1;
	}
	return 0;
}

/* The older form, of Chrome and v8-profiler. Its nodes need ids only if samples refer to them. */
static int read_node_tree(struct reader *reader, const json_t *head, bool needs_ids)
{
	add_node(reader, head, NO_PARENT);
	for (uint32_t i = 0; i < reader->nodes.count; i++) {
		const json_t *children = json_object_get(reader->nodes.items[i].json, "children");

		for (size_t k = 0; k < json_array_size(children); k++)
			add_node(reader, json_array_get(children, k), i);
	}
	return needs_ids ? read_ids(reader) : 0;
}

static int add_stack(struct reader *reader, uint32_t node, struct sample_sum sum,
		     const struct tick *tick)
{
	struct sample sample = reader->thread;

	sample.fields |= SAMPLE_SUM;
	sample.event = STR("");
	sample.sum = sum;
	sample.sum.is_blocked = reader->nodes.items[node].is_idle;
	for (size_t depth = 0; node != NO_PARENT; node = reader->nodes.items[node].parent) {
		if (depth++ == reader->nodes.count)
			return error_set(reader->err, DAMAGED "a node is its own ancestor");
		if (import_entry(reader->sink, &reader->frames, node, reader->err) < 0)
			return -1;
	}
	if (tick) {
		sample.fields |= SAMPLE_TIME;
		sample.time_ns = MAX(reader->start_ns + tick->time_ns, 0);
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

int64_t cpuprofile_ns(long double us)
{
	return (int64_t)fminl(fmaxl(roundl(us * NS_PER_US), -TIME_MAX_NS), TIME_MAX_NS);
}

static int compare_ticks(const void *left, const void *right)
{
	const struct tick *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* When the samples were taken, in microseconds. */
struct times {
	const json_t *list; /* NULL if the profile has no times */
	bool are_deltas;
	long double origin, end; /* the end counts from the origin, and is -INFINITY if unknown */
	long double start;       /* where the origin is on the machine's clock */
};

static struct times find_times(const json_t *profile)
{
	const json_t *deltas = json_object_get(profile, "timeDeltas");
	const json_t *stamps = json_object_get(profile, "timestamps");
	size_t count = json_array_size(json_object_get(profile, "samples"));
	long double start = import_json_number(json_object_get(profile, "startTime"));
	long double end = import_json_number(json_object_get(profile, "endTime"));

	if (deltas || !json_array_size(stamps))
		return (struct times){ deltas, true, 0, end - start, start };

	long double first = import_json_number(json_array_get(stamps, 0));
	long double us_per_unit = json_object_get(profile, "head") ? NS_PER_S / NS_PER_US : 1;
	/* One more timestamp is the end. Else endTime is, if it is on the samples' clock. */
	if (json_array_size(stamps) > count)
		end = import_json_number(json_array_get(stamps, count));
	else
		end = start > 0 && start * us_per_unit <= first + 1 ? end * us_per_unit : -INFINITY;
	return (struct times){ stamps, false, first, end - first, first };
}

/* V8 writes some samples late, with a negative delta, so they are sorted. */
static int read_ticks(struct reader *reader, const json_t *samples, const struct times *times)
{
	size_t count = json_array_size(samples), time_count = json_array_size(times->list);
	long double time_us = 0;

	if (times->list && time_count != count && (times->are_deltas || time_count != count + 1))
		return error_set(reader->err, DAMAGED "it does not have one time for each sample");
	for (uint32_t i = 0; i < count; i++) {
		const json_t *time = json_array_get(times->list, i);
		struct tick tick = { .arrival = i };

		if (times->list && !json_is_number(time))
			return error_set(reader->err, DAMAGED "a time is not a number");
		if (find_node(reader, json_array_get(samples, i), &tick.node) < 0)
			return -1;
		time_us = import_json_number(time) + (times->are_deltas ? time_us : -times->origin);
		tick.time_ns = cpuprofile_ns(time_us);
		vec_push(&reader->ticks, tick);
	}
	vec_sort(&reader->ticks, compare_ticks);
	return 0;
}

/* A sample lasts until the next. With no end after the last, that one lasts as long as the mean. */
static int64_t end_of_ticks(const struct reader *reader, const struct times *times)
{
	int64_t first_ns = reader->ticks.items[0].time_ns,
		last_ns = vec_last(&reader->ticks).time_ns;
	int64_t gaps = (int64_t)reader->ticks.count - 1;

	if (cpuprofile_ns(times->end) > last_ns)
		return cpuprofile_ns(times->end);
	return last_ns + (gaps ? (last_ns - first_ns) / gaps : llabs(last_ns));
}

static int add_ticks(struct reader *reader, const struct times *times)
{
	bool has_times = times->list;
	const struct fold_settings *settings = reader->sink->settings;
	bool one_by_one =
		has_times && (settings->time_order || settings->timeline || settings->range.is_set);
	int64_t end_ns = end_of_ticks(reader, times);

	if (!reader->is_in_trace) {
		int64_t first_ns = reader->ticks.items[0].time_ns;

		sink_start_input(
			reader->sink,
			(struct sample_clock){
				.offset_ns = MAX(cpuprofile_ns(times->start) + first_ns, 0) });
		reader->start_ns = -first_ns;
	}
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

static int add_hits(struct reader *reader)
{
	vec_foreach (node, &reader->nodes) {
		json_int_t hits = json_integer_value(json_object_get(node->json, "hitCount"));

		if (hits < 0)
			return error_set(reader->err, DAMAGED "a hit count is negative");
		node->samples = hits;
	}
	return add_totals(reader, false);
}

static int read_profile(struct reader *reader, const json_t *profile)
{
	const json_t *head = json_object_get(profile, "head");
	struct times times = find_times(profile);
	int status = head ? read_node_tree(reader, head, json_array_size(times.list))
			  : read_node_list(reader, json_object_get(profile, "nodes"));

	if (status == 0 && (!head || json_array_size(times.list)))
		status = read_ticks(reader, json_object_get(profile, "samples"), &times);
	if (status == 0)
		status = reader->ticks.count ? add_ticks(reader, &times) : add_hits(reader);
	intmap_deinit(&reader->places);
	vec_deinit(&reader->nodes);
	frame_store_deinit(&reader->frames);
	vec_deinit(&reader->ticks);
	return status;
}

int cpuprofile_read_thread(const json_t *profile, const struct sample *thread, uint64_t start_ns,
			   struct sink *sink, struct error *err)
{
	return read_profile(&(struct reader){ .sink = sink,
					      .err = err,
					      .thread = *thread,
					      .is_in_trace = true,
					      .start_ns = (int64_t)start_ns },
			    profile);
}

static const json_t *unwrap(const json_t *object, const char *key)
{
	const json_t *inside = json_object_get(object, key);

	return inside ? inside : object;
}

static int read_document(json_t *document, struct sink *sink, struct error *err)
{
	/* node writes a file for each thread, and none says which. This names only its track. */
	char *name = xasprintf("JavaScript %zu", sink->profile->timeline.tracks.count + 1);
	struct reader reader = { .sink = sink, .err = err, .thread.comm = str_from(name) };
	/* The inspector wraps its answer to Profiler.stop. */
	int status = read_profile(&reader, unwrap(unwrap(document, "result"), "profile"));

	free(name);
	return status;
}

static int read_cpuprofile(struct input *in, struct sink *sink, struct error *err)
{
	return import_json(in, sink, read_document, err);
}

const struct format format_cpuprofile = { .name = "V8 cpuprofile",
					  .content = CONTENT_CPUPROFILE,
					  .read = read_cpuprofile };
