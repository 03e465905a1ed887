/* Chrome's trace files, from DevTools, Puppeteer or node: V8's CPU profiles, in chunks. */
#include <sys/param.h>

#include "collapse/cpuprofile.h"
#include "lib/base/diag.h"

/* An array that is put together from those of the chunks. */
struct joined {
	struct json_node array;
	VEC(struct json_node) items;
};

struct joined_lists {
	struct joined nodes, samples, time_deltas;
};

/* One thread's profile, put together as a .cpuprofile has it. */
struct recording {
	const struct json_node *event; /* that starts it, on that thread */
	struct cpuprofile profile;
	struct joined_lists *lists; /* that it points to; NULL if it came whole */
	uint64_t start_ns;
	bool is_chosen;
};

struct chunk {
	const struct json_node *event;
	long double time_us;
	size_t arrival;
};

struct reader {
	VEC(struct recording) recordings;
	VEC(struct chunk) chunks;
	struct intmap names; /* from a thread's ids to the index of the event that names it */
	struct strtab keys;  /* of the recordings: a process and an id in it */
	struct buf key;
};

static const struct json_node *data_of(const struct json_node *event)
{
	return json_node_get(json_node_get(event, "args"), "data");
}

static int32_t id_of(const struct json_node *event, const char *key)
{
	return (int32_t)json_node_integer(json_node_get(event, key));
}

static uint64_t thread_of(const struct json_node *event)
{
	return (uint64_t)(uint32_t)id_of(event, "pid") << 32 | (uint32_t)id_of(event, "tid");
}

static struct str key_of(struct reader *reader, const struct json_node *event)
{
	reader->key.len = 0;
	buf_printf(&reader->key, "%d %d ", id_of(event, "pid"), id_of(event, "id"));
	buf_add(&reader->key, json_node_text(event, "id"));
	return buf_str(&reader->key);
}

static void add_recording(struct reader *reader, const struct json_node *event,
			  struct cpuprofile profile, struct joined_lists *lists)
{
	int64_t start_ns = cpuprofile_ns(json_node_number(profile.start_time));

	vec_push(&reader->recordings,
		 (struct recording){ event, profile, lists, MAX(start_ns, 0), false });
}

static void recording_deinit(struct recording *recording)
{
	if (!recording->lists)
		return;
	vec_deinit(&recording->lists->nodes.items);
	vec_deinit(&recording->lists->samples.items);
	vec_deinit(&recording->lists->time_deltas.items);
	free(recording->lists);
}

/* A profile's first event has only its start. */
static void start_recording(struct reader *reader, const struct json_node *event)
{
	const struct json_node *start =
		json_node_get(data_of(event), "startTime") ?: json_node_get(event, "ts");

	if (strtab_intern(&reader->keys, key_of(reader, event)) != reader->recordings.count)
		return;

	struct joined empty = { .array.type = JSON_NODE_ARRAY };
	struct joined_lists *lists = xmalloc(sizeof(*lists));
	struct cpuprofile profile = { .nodes = &lists->nodes.array,
				      .samples = &lists->samples.array,
				      .time_deltas = &lists->time_deltas.array,
				      .start_time = start };

	*lists = (struct joined_lists){ empty, empty, empty };
	add_recording(reader, event, profile, lists);
}

static void collect_events(struct reader *reader, const struct json_node *events)
{
	for (size_t i = 0; i < json_node_count(events); i++) {
		const struct json_node *event = json_node_at(events, i);
		struct str name = json_node_text(event, "name");

		if (str_equal(name, STR("Profile")))
			start_recording(reader, event);
		else if (str_equal(name, STR("thread_name")))
			intmap_put(&reader->names, thread_of(event), (uint32_t)i);
		else if (str_equal(name, STR("ProfileChunk")))
			vec_push(&reader->chunks,
				 (struct chunk){ event,
						 json_node_number(json_node_get(event, "ts")), i });
	}
	/* Older versions write a profile whole. These come last, as they have no keys. */
	for (size_t i = 0; i < json_node_count(events); i++) {
		const struct json_node *event = json_node_at(events, i);
		const struct json_node *profile = json_node_get(data_of(event), "cpuProfile");

		if (profile && str_equal(json_node_text(event, "name"), STR("CpuProfile")))
			add_recording(reader, event, cpuprofile_of(profile), NULL);
	}
}

static int compare_chunks(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;

	if (a->time_us != b->time_us)
		return a->time_us < b->time_us ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void extend(struct joined *list, const struct json_node *more)
{
	for (size_t i = 0; i < json_node_count(more); i++)
		vec_push(&list->items, *json_node_at(more, i));
	list->array.items = list->items.items;
	list->array.count = (uint32_t)list->items.count;
}

/* Returns how many chunks are of profiles whose start is not in the trace. */
static size_t join_chunks(struct reader *reader)
{
	size_t strays = 0;

	vec_sort(&reader->chunks, compare_chunks);
	vec_foreach (chunk, &reader->chunks) {
		uint32_t index = strtab_find(&reader->keys, key_of(reader, chunk->event));
		const struct json_node *data = data_of(chunk->event);
		const struct json_node *part = json_node_get(data, "cpuProfile");

		if (index == STRTAB_NONE) {
			strays++;
			continue;
		}

		struct recording *recording = &reader->recordings.items[index];
		extend(&recording->lists->nodes, json_node_get(part, "nodes"));
		extend(&recording->lists->samples, json_node_get(part, "samples"));
		extend(&recording->lists->time_deltas, json_node_get(data, "timeDeltas"));
		recording->profile.end_time =
			json_node_get(data, "endTime") ?: recording->profile.end_time;
	}
	return strays;
}

static int compare_recordings(const void *left, const void *right)
{
	const struct recording *a = left, *b = right;

	if (thread_of(a->event) != thread_of(b->event))
		return thread_of(a->event) < thread_of(b->event) ? -1 : 1;
	return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static uint64_t length_of(const struct recording *recording)
{
	const struct json_node *deltas = recording->profile.time_deltas;
	long double us = 0;

	for (size_t i = 0; i < json_node_count(deltas); i++)
		us += json_node_number(json_node_at(deltas, i));
	return MAX(cpuprofile_ns(us), 0);
}

/* Tracing and node --cpu-prof may sample a thread at the same time, which must not count twice. */
static void choose_recordings(struct reader *reader)
{
	struct recording *last = NULL; /* that was chosen */
	uint64_t last_length_ns = 0;

	vec_sort(&reader->recordings, compare_recordings);
	vec_foreach (recording, &reader->recordings) {
		uint64_t length_ns = length_of(recording);

		if (!json_node_count(recording->profile.samples))
			continue;
		if (last && thread_of(last->event) == thread_of(recording->event) &&
		    recording->start_ns < last->start_ns + last_length_ns) {
			diag_warn(
				"thread %d has two CPU profiles at the same time; keeping the longer",
				id_of(recording->event, "tid"));
			if (length_ns <= last_length_ns)
				continue;
			last->is_chosen = false;
		}
		recording->is_chosen = true;
		last = recording;
		last_length_ns = length_ns;
	}
}

static int read_recordings(const struct reader *reader, const struct json_node *events,
			   struct sink *sink, struct error *err)
{
	struct sample_clock clock = { .has_origin = true, .origin_ns = UINT64_MAX };
	int status = 0;

	vec_foreach (recording, &reader->recordings)
		clock.origin_ns = MIN(clock.origin_ns, recording->start_ns);
	sink_start_input(sink, clock);
	vec_foreach (recording, &reader->recordings) {
		const struct json_node *event = recording->event;
		const struct json_node *naming =
			json_node_at(events, intmap_get(&reader->names, thread_of(event)));
		struct sample thread = {
			.fields = SAMPLE_COMM | SAMPLE_PID | SAMPLE_TID,
			.comm = json_node_text(json_node_get(naming, "args"), "name"),
			.pid = id_of(event, "pid"),
			.tid = id_of(event, "tid"),
		};

		if (status == 0 && recording->is_chosen)
			status = cpuprofile_read_thread(&recording->profile, &thread,
							recording->start_ns, sink, err);
	}
	return status;
}

static int read_document(const struct json_node *document, struct sink *sink, struct error *err)
{
	const struct json_node *events = json_node_get(document, "traceEvents") ?: document;
	struct reader reader = { 0 };

	collect_events(&reader, events);
	if (join_chunks(&reader))
		diag_warn(
			"the trace lacks the start of a CPU profile, which is left out; did its buffer fill?");
	choose_recordings(&reader);

	int status =
		reader.recordings.count
			? read_recordings(&reader, events, sink, err)
			: error_set(
				  err,
				  "this trace has no CPU profile; record it with the category disabled-by-default-v8.cpu_profiler");
	vec_foreach (recording, &reader.recordings)
		recording_deinit(recording);
	vec_deinit(&reader.recordings);
	vec_deinit(&reader.chunks);
	intmap_deinit(&reader.names);
	strtab_deinit(&reader.keys);
	buf_deinit(&reader.key);
	return status;
}

static int read_chrome_trace(struct input *in, struct sink *sink, struct error *err)
{
	return import_json(in, sink, read_document, err);
}

const struct format format_chrome_trace = { .name = "a Chrome trace",
					    .content = CONTENT_CHROME_TRACE,
					    .read = read_chrome_trace };
