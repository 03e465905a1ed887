/* The Firefox Profiler's processed format, which samply saves too: threads and their samples. */
#include <math.h>
#include <sys/param.h>

#include "collapse/firefox/tables.h"
#include "lib/base/clock.h"
#include "lib/encoding/exchange.h"

struct reader {
	struct sink *sink;
	struct error *err;
	const json_t *profile;
	struct stack_tables tables;
	struct folded_source source;
	uint64_t start_ns;       /* since 1970, or 0; samples count from it */
	long double interval_ms; /* 0 if unknown */
	bool has_times;
	bool has_cpu_times; /* so a sample that used no CPU time is of a blocked thread */
};

static uint64_t ns_of(long double ms)
{
	return (uint64_t)fminl(fmaxl(roundl(ms * NS_PER_MS), 0), TIMELINE_TIME_MAX);
}

static uint64_t clock_ns(const struct reader *reader, long double time_ms)
{
	return ns_of((long double)reader->start_ns / NS_PER_MS + time_ms);
}

/* The time of a row, given that of the row before. */
static long double time_of(const json_t *samples, size_t row, long double before_ms)
{
	const json_t *delta = table_cell(samples, "timeDeltas", row);

	return delta ? before_ms + import_json_number(delta)
		     : import_json_number(table_cell(samples, "time", row));
}

/* samply writes "123.1" for the second process or thread with that id. */
static bool read_id(const json_t *thread, const char *key, int32_t *ret)
{
	const json_t *value = json_object_get(thread, key);
	struct str text = import_json_string(value);
	uint64_t id = (uint64_t)json_integer_value(value);

	if (!(json_is_integer(value) || str_to_u64(str_split(&text, '.'), &id)) || id > INT32_MAX)
		return false;
	*ret = (int32_t)id;
	return true;
}

static struct sample sample_of_thread(const struct reader *reader, const json_t *thread)
{
	struct sample sample = { .fields = SAMPLE_SUM | SAMPLE_COMM,
				 .event = STR(""),
				 .sum.in_order = true };

	if (reader->tables.is_ours)
		sample = reader->source.sample;
	sample.comm = import_json_text(thread, "name");
	if (!reader->has_times)
		return sample;
	sample.fields |= SAMPLE_TIME | (read_id(thread, "pid", &sample.pid) ? SAMPLE_PID : 0) |
			 (read_id(thread, "tid", &sample.tid) ? SAMPLE_TID : 0);
	return sample;
}

/* A row that counts several samples has the time of the last, as samply writes a long wait. */
static int weigh(const struct reader *reader, const json_t *samples, size_t row,
		 long double *time_ms, struct sample_sum *sum)
{
	const json_t *given = table_cell(samples, "weight", row);
	const json_t *cpu_time = table_cell(samples, "threadCPUDelta", row);
	struct str type = import_json_text(samples, "weightType");
	long double weight = given ? import_json_number(given) : 1;

	if (weight < 0)
		return error_set(reader->err, WEIGHT_NEGATIVE_TEXT);
	if (weight >= 0x1p64L)
		return error_set(reader->err, WEIGHT_OVERFLOW_TEXT);
	sum->is_blocked = reader->has_cpu_times && json_is_number(cpu_time) &&
			  import_json_number(cpu_time) == 0;
	sum->weight = import_json_weight(weight);
	sum->samples = reader->sink->settings->count;
	if (str_equal(type, STR("bytes"))) {
		sum->unit = "bytes";
	} else if (str_equal(type, STR("tracing-ms"))) {
		sum->unit = "ns";
		sum->weight = weight_of(ns_of(weight));
	} else if (reader->tables.is_ours || reader->interval_ms <= 0) {
		sum->unit = "samples";
		sum->samples = sum->weight.fraction ? 0 : sum->weight.whole;
	} else {
		sum->unit = "ns";
		sum->samples = sum->weight.fraction ? 0 : sum->weight.whole;
		sum->weight = weight_of(ns_of(weight * reader->interval_ms));
		*time_ms -= fmaxl(weight - 1, 0) * reader->interval_ms;
	}
	return 0;
}

static int read_thread(struct reader *reader, const json_t *thread)
{
	const json_t *samples = json_object_get(thread, "samples");
	size_t count = json_array_size(json_object_get(samples, "stack"));
	const json_t *times =
		json_object_get(samples, "timeDeltas") ?: json_object_get(samples, "time");
	struct sample sample = sample_of_thread(reader, thread);
	long double row_ms = 0;

	if (json_array_size(times) != count)
		return error_set(reader->err,
				 FIREFOX_DAMAGED "it does not have one time for each sample");
	if (count && stack_tables_load(&reader->tables, reader->profile, thread, reader->err) < 0)
		return -1;
	for (size_t row = 0; row < count; row++) {
		const json_t *stack = table_cell(samples, "stack", row);
		long double time_ms = row_ms = time_of(samples, row, row_ms);

		if (weigh(reader, samples, row, &time_ms, &sample.sum) < 0)
			return -1;
		if (!json_is_null(stack) &&
		    stack_tables_add_frames(&reader->tables, stack, reader->err) < 0)
			return -1;
		sample.time_ns = clock_ns(reader, time_ms);
		if (import_sample(reader->sink, &sample, reader->err) < 0)
			return -1;
	}
	return 0;
}

/* Returns the time of the first sample. */
static long double survey(struct reader *reader, const json_t *threads)
{
	long double first_ms = INFINITY;

	for (size_t i = 0; i < json_array_size(threads); i++) {
		const json_t *samples = json_object_get(json_array_get(threads, i), "samples");
		const json_t *cpu_times = json_object_get(samples, "threadCPUDelta");

		if (table_cell(samples, "stack", 0))
			first_ms = fminl(first_ms, time_of(samples, 0, 0));
		for (size_t row = 0; row < json_array_size(cpu_times) && !reader->has_cpu_times;
		     row++)
			reader->has_cpu_times =
				import_json_number(json_array_get(cpu_times, row)) > 0;
	}
	return first_ms;
}

static int read_threads(struct reader *reader, const json_t *threads)
{
	bool is_ours = reader->tables.is_ours;
	long double first_ms = survey(reader, threads);

	sink_start_input(
		reader->sink,
		(struct sample_clock){ .is_wall = reader->start_ns > 0,
				       .has_origin = reader->has_times,
				       .origin_ns = clock_ns(reader, is_ours ? 0 : first_ms) });
	if (is_ours && import_start_folded(reader->sink, &reader->source, reader->err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(threads); i++) {
		if (read_thread(reader, json_array_get(threads, i)) < 0)
			return -1;
	}
	return is_ours ? import_end_folded(reader->sink, &reader->source, reader->err) : 0;
}

static int check_version(const json_t *about, const json_t *threads, struct error *err)
{
	if (!json_is_array(threads))
		return error_set(err, "this JSON lacks the threads of a Firefox profile");
	if (!json_object_get(about, "preprocessedProfileVersion"))
		return error_set(
			err,
			"this is Firefox's raw profile; open it in the Firefox Profiler, and download it from there");
	return 0;
}

static int read_document(json_t *document, struct sink *sink, struct error *err)
{
	const json_t *about = json_object_get(document, "meta");
	const json_t *threads = json_object_get(document, "threads");
	struct libraries libraries = {
		.list = json_object_get(document, "libs"),
		.options = { .inlined = true, .lines = sink->settings->srcline },
	};
	struct meta meta = { 0 };
	struct reader reader = {
		.sink = sink,
		.err = err,
		.profile = document,
		.tables = { .sink = sink,
			    .libraries = &libraries,
			    .is_ours = str_starts_with(import_json_text(about, "importedFrom"),
						       STR(EXPORTER_PREFIX)) },
		.source.meta = &meta,
		.start_ns = ns_of(import_json_number(json_object_get(about, "startTime"))),
		.interval_ms = import_json_number(json_object_get(about, "interval")),
		.has_times = !json_is_true(json_object_get(about, FIREFOX_UNTIMED_KEY)),
	};
	int status = check_version(about, threads, err);

	if (status == 0)
		status = import_json_meta(about, &meta, err);
	if (status == 0)
		status = read_threads(&reader, threads);
	meta_deinit(&meta);
	stack_tables_deinit(&reader.tables);
	libraries_deinit(&libraries);
	return status;
}

static int read_firefox(struct input *in, struct sink *sink, struct error *err)
{
	return import_json(in, sink, read_document, err);
}

const struct format format_firefox = { .name = "a Firefox profile",
				       .content = CONTENT_FIREFOX,
				       .read = read_firefox };
