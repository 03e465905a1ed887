/* Chrome's trace files, from DevTools, Puppeteer or node: V8's CPU profiles, in chunks. */
#include <sys/param.h>

#include "collapse/cpuprofile.h"
#include "lib/base/diag.h"
#include "lib/encoding/json_build.h"

/* One thread's profile, put together as a .cpuprofile has it. */
struct recording {
	const json_t *event; /* that starts it, on that thread */
	json_t *profile;
	uint64_t start_ns;
	bool is_chosen;
};

struct chunk {
	const json_t *event;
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

static const json_t *data_of(const json_t *event)
{
	return json_object_get(json_object_get(event, "args"), "data");
}

static int32_t id_of(const json_t *event, const char *key)
{
	return (int32_t)json_integer_value(json_object_get(event, key));
}

static uint64_t thread_of(const json_t *event)
{
	return (uint64_t)(uint32_t)id_of(event, "pid") << 32 | (uint32_t)id_of(event, "tid");
}

static struct str key_of(struct reader *reader, const json_t *event)
{
	reader->key.len = 0;
	buf_printf(&reader->key, "%d %d ", id_of(event, "pid"), id_of(event, "id"));
	buf_add(&reader->key, import_json_text(event, "id"));
	return buf_str(&reader->key);
}

static void add_recording(struct reader *reader, const json_t *event, json_t *profile)
{
	long double start_us = import_json_number(json_object_get(profile, "startTime"));

	vec_push(&reader->recordings,
		 (struct recording){ event, profile, MAX(cpuprofile_ns(start_us), 0), false });
}

/* A profile's first event has only its start. */
static void start_recording(struct reader *reader, const json_t *event)
{
	const json_t *start =
		json_object_get(data_of(event), "startTime") ?: json_object_get(event, "ts");

	if (strtab_intern(&reader->keys, key_of(reader, event)) == reader->recordings.count)
		add_recording(reader, event,
			      must_allocate(json_pack("{s[] s[] s[] sf}", "nodes", "samples",
						      "timeDeltas", "startTime",
						      json_number_value(start))));
}

static bool is_named(const json_t *event, const char *name)
{
	return str_equal(import_json_text(event, "name"), str_from(name));
}

static void collect_events(struct reader *reader, const json_t *events)
{
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);

		if (is_named(event, "Profile"))
			start_recording(reader, event);
		else if (is_named(event, "thread_name"))
			intmap_put(&reader->names, thread_of(event), (uint32_t)i);
		else if (is_named(event, "ProfileChunk"))
			vec_push(&reader->chunks,
				 (struct chunk){ event,
						 import_json_number(json_object_get(event, "ts")),
						 i });
	}
	/* Older versions write a profile whole. These come last, as they have no keys. */
	for (size_t i = 0; i < json_array_size(events); i++) {
		const json_t *event = json_array_get(events, i);
		json_t *profile = json_object_get(data_of(event), "cpuProfile");

		if (profile && is_named(event, "CpuProfile"))
			add_recording(reader, event, json_incref(profile));
	}
}

static int compare_chunks(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;

	if (a->time_us != b->time_us)
		return a->time_us < b->time_us ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void extend(json_t *profile, const char *key, const json_t *from)
{
	json_t *more = json_object_get(from, key);

	if (json_is_array(more) && json_array_extend(json_object_get(profile, key), more) < 0)
		out_of_memory();
}

/* Returns how many chunks are of profiles whose start is not in the trace. */
static size_t join_chunks(struct reader *reader)
{
	size_t strays = 0;

	vec_sort(&reader->chunks, compare_chunks);
	vec_foreach (chunk, &reader->chunks) {
		uint32_t index = strtab_find(&reader->keys, key_of(reader, chunk->event));
		const json_t *data = data_of(chunk->event);
		json_t *end = json_object_get(data, "endTime");

		if (index == STRTAB_NONE) {
			strays++;
			continue;
		}

		json_t *profile = reader->recordings.items[index].profile;
		extend(profile, "nodes", json_object_get(data, "cpuProfile"));
		extend(profile, "samples", json_object_get(data, "cpuProfile"));
		extend(profile, "timeDeltas", data);
		if (end)
			json_set(profile, "endTime", json_incref(end));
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
	const json_t *deltas = json_object_get(recording->profile, "timeDeltas");
	long double us = 0;

	for (size_t i = 0; i < json_array_size(deltas); i++)
		us += import_json_number(json_array_get(deltas, i));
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

		if (!json_array_size(json_object_get(recording->profile, "samples")))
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

static int read_recordings(const struct reader *reader, const json_t *events, struct sink *sink,
			   struct error *err)
{
	struct sample_clock clock = { .has_origin = true, .origin_ns = UINT64_MAX };
	int status = 0;

	vec_foreach (recording, &reader->recordings)
		clock.origin_ns = MIN(clock.origin_ns, recording->start_ns);
	sink_start_input(sink, clock);
	vec_foreach (recording, &reader->recordings) {
		const json_t *event = recording->event;
		const json_t *naming =
			json_array_get(events, intmap_get(&reader->names, thread_of(event)));
		struct sample thread = {
			.fields = SAMPLE_COMM | SAMPLE_PID | SAMPLE_TID,
			.comm = import_json_text(json_object_get(naming, "args"), "name"),
			.pid = id_of(event, "pid"),
			.tid = id_of(event, "tid"),
		};

		if (status == 0 && recording->is_chosen)
			status = cpuprofile_read_thread(recording->profile, &thread,
							recording->start_ns, sink, err);
	}
	return status;
}

static int read_document(json_t *document, struct sink *sink, struct error *err)
{
	const json_t *events = json_object_get(document, "traceEvents") ?: document;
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
		json_decref(recording->profile);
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
