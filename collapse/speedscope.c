/* speedscope's file format: shared frames, and "sampled" or "evented" profiles that use them. */
#include <math.h>

#include "collapse/import_json.h"
#include "lib/encoding/exchange.h"

#define DAMAGED "the speedscope file is damaged: "

struct reader {
	struct sink *sink;
	struct error *err;
	struct frame_store frames;
	bool is_ours; /* from pexport */
	struct folded_source source;

	/* Of the profile at hand. */
	struct sample sample;
	struct unit_scale scale;
	long double elapsed; /* in the metadata's unit */
	VEC(size_t) open;    /* the stack, from its root */
};

static void add_frame(struct reader *reader, const json_t *frame)
{
	struct raw_frame raw = { .symbol = import_json_text(frame, "name") };
	struct str file = import_json_text(frame, "file");
	json_int_t line = json_integer_value(json_object_get(frame, "line"));
	struct buf text = { 0 };

	if (reader->is_ours) {
		buf_add(&text, raw.symbol);
		if (file.len) {
			buf_add_char(&text, ':');
			buf_add(&text, file);
			buf_printf(&text, ":%" JSON_INTEGER_FORMAT, line);
		}
		import_folded_frame(reader->sink, buf_str(&text), &reader->frames.frames);
	} else {
		import_frame(reader->sink, &raw, file, line > 0 ? line : 0, &reader->frames.frames);
	}
	frame_store_end_entry(&reader->frames);
	buf_deinit(&text);
}

/* Time is rounded to whole nanoseconds, which also undoes the error in a double's decimals. */
static long double scaled(const struct reader *reader, const json_t *number)
{
	long double value = import_json_number(number) * reader->scale.factor;

	return reader->scale.factor > 1 ? roundl(value) : value;
}

static int to_weight(struct reader *reader, long double value, struct weight *ret)
{
	if (value < 0)
		return error_set(reader->err, WEIGHT_NEGATIVE_TEXT);
	if (value >= 0x1p64L)
		return error_set(reader->err, WEIGHT_OVERFLOW_TEXT);
	*ret = import_json_weight(value);
	return 0;
}

/* `samples` is 0 for a span of time between two events. */
static int add_open_stack(struct reader *reader, struct weight weight, uint64_t samples)
{
	struct sample *sample = &reader->sample;

	for (size_t i = reader->open.count; i--;) {
		if (import_entry(reader->sink, &reader->frames, reader->open.items[i],
				 reader->err) < 0)
			return -1;
	}
	if (reader->is_ours && !(sample->fields & SAMPLE_TIME))
		return import_folded_stack(reader->sink, &reader->source, weight, weight_of(0),
					   reader->err);
	sample->time_ns =
		reader->elapsed > 0 && reader->elapsed < 0x1p64L ? (uint64_t)reader->elapsed : 0;
	sample->sum.weight = weight;
	sample->sum.samples = samples;
	return import_sample(reader->sink, sample, reader->err);
}

static int frame_index(struct reader *reader, const json_t *number, size_t *ret)
{
	long double index = import_json_number(number);

	if (!json_is_number(number) || index < 0 || index >= reader->frames.ends.count)
		return error_set(reader->err,
				 DAMAGED "a stack has a frame that is not among the shared ones");
	*ret = (size_t)index;
	return 0;
}

static int weight_at(struct reader *reader, const json_t *profile, size_t index, struct weight *ret)
{
	const json_t *number = json_array_get(json_object_get(profile, "weights"), index);
	const char *exact = json_string_value(
		json_array_get(json_object_get(profile, SPEEDSCOPE_EXACT_KEY), index));

	if (reader->is_ours && exact && weight_parse(str_from(exact), ret) == WEIGHT_VALID)
		return 0;
	if (!json_is_number(number))
		return error_set(reader->err, DAMAGED "a weight is not a number");
	return to_weight(reader, scaled(reader, number), ret);
}

/*
 * An entry may be one sample or all of a stack's. Weights with no unit count samples either way;
 * otherwise entries are taken for samples only when --count asks for that.
 */
static uint64_t samples_in(const struct reader *reader, struct weight weight)
{
	if (!reader->scale.unit && !weight.fraction)
		return weight.whole;
	return reader->sink->settings->count;
}

static int read_sampled(struct reader *reader, const json_t *profile)
{
	const json_t *samples = json_object_get(profile, "samples");

	if (!json_is_array(samples) ||
	    json_array_size(samples) != json_array_size(json_object_get(profile, "weights")))
		return error_set(reader->err,
				 DAMAGED "a profile does not have one weight for each sample");
	reader->elapsed = scaled(reader, json_object_get(profile, "startValue"));
	for (size_t i = 0; i < json_array_size(samples); i++) {
		const json_t *stack = json_array_get(samples, i);
		struct weight weight;
		size_t frame;

		if (!json_is_array(stack))
			return error_set(reader->err, DAMAGED "a sample is not a list of frames");
		reader->open.count = 0;
		for (size_t depth = 0; depth < json_array_size(stack); depth++) {
			if (frame_index(reader, json_array_get(stack, depth), &frame) < 0)
				return -1;
			vec_push(&reader->open, frame);
		}
		if (weight_at(reader, profile, i, &weight) < 0 ||
		    add_open_stack(reader, weight, samples_in(reader, weight)) < 0)
			return -1;
		reader->elapsed += weight_to_double(weight);
	}
	return 0;
}

static int read_event(struct reader *reader, const json_t *event)
{
	struct str type = import_json_text(event, "type");
	long double at = scaled(reader, json_object_get(event, "at"));
	struct weight weight;
	size_t frame;

	if (!json_is_number(json_object_get(event, "at")))
		return error_set(reader->err, DAMAGED "an event has no time");
	if (frame_index(reader, json_object_get(event, "frame"), &frame) < 0)
		return -1;
	if (reader->open.count && at < reader->elapsed)
		return error_set(reader->err, DAMAGED "time runs backwards");
	if (reader->open.count && at != reader->elapsed &&
	    (to_weight(reader, at - reader->elapsed, &weight) < 0 ||
	     add_open_stack(reader, weight, 0) < 0))
		return -1;
	reader->elapsed = at;
	if (str_equal(type, STR("O")))
		vec_push(&reader->open, frame);
	else if (str_equal(type, STR("C")) && reader->open.count &&
		 vec_last(&reader->open) == frame)
		reader->open.count--;
	else
		return error_set(reader->err,
				 DAMAGED "an event neither opens a frame nor closes the innermost");
	return 0;
}

static int read_evented(struct reader *reader, const json_t *profile)
{
	const json_t *events = json_object_get(profile, "events");

	reader->open.count = 0;
	for (size_t i = 0; i < json_array_size(events); i++) {
		if (read_event(reader, json_array_get(events, i)) < 0)
			return -1;
	}
	if (reader->open.count || !json_is_array(events))
		return error_set(reader->err,
				 DAMAGED "a profile's events do not close all its frames");
	return 0;
}

/* Where there are several profiles, each is usually a thread. */
static int read_profile(struct reader *reader, const json_t *profile, bool is_one_of_many)
{
	struct str type = import_json_text(profile, "type");
	struct str name = import_json_text(profile, "name");

	reader->scale = import_unit(import_json_text(profile, "unit"));
	reader->sample = (struct sample){
		.fields = SAMPLE_SUM | (is_one_of_many ? SAMPLE_COMM : 0),
		.comm = name,
		.event = reader->sink->settings->event ? name : STR(""),
		.sum = { .unit = reader->scale.unit ? reader->scale.unit : "samples",
			 .in_order = true },
	};
	/* pexport's stacks name their threads themselves, and only its events are in real time. */
	if (reader->is_ours) {
		reader->sample.fields = SAMPLE_SUM;
		reader->sample.event = reader->source.sample.event;
		reader->sample.sum.in_meta = reader->source.sample.sum.in_meta;
	}
	if (strcmp(reader->sample.sum.unit, "ns") == 0 &&
	    (!reader->is_ours || str_equal(type, STR("evented"))))
		reader->sample.fields |= SAMPLE_TIME;
	if (str_equal(type, STR("sampled")))
		return read_sampled(reader, profile);
	if (str_equal(type, STR("evented")))
		return read_evented(reader, profile);
	return error_set(reader->err, DAMAGED "a profile is neither sampled nor evented");
}

/* Ranges count from the earliest start of a profile whose unit is time. */
static struct sample_clock find_clock(const json_t *profiles)
{
	struct sample_clock clock = { 0 };

	for (size_t i = 0; i < json_array_size(profiles); i++) {
		const json_t *profile = json_array_get(profiles, i);
		struct unit_scale scale = import_unit(import_json_text(profile, "unit"));
		long double start = roundl(
			import_json_number(json_object_get(profile, "startValue")) * scale.factor);
		uint64_t start_ns = start > 0 && start < 0x1p64L ? (uint64_t)start : 0;

		if (scale.unit && strcmp(scale.unit, "ns") == 0 &&
		    (!clock.has_origin || start_ns < clock.origin_ns))
			clock = (struct sample_clock){ .has_origin = true, .origin_ns = start_ns };
	}
	return clock;
}

static int read_profiles(struct reader *reader, const json_t *document)
{
	const json_t *frames = json_object_get(json_object_get(document, "shared"), "frames");
	const json_t *profiles = json_object_get(document, "profiles");

	if (!json_is_array(frames) || !json_is_array(profiles))
		return error_set(
			reader->err,
			"this JSON lacks the shared frames or the profiles of a speedscope file");
	for (size_t i = 0; i < json_array_size(frames); i++)
		add_frame(reader, json_array_get(frames, i));
	sink_start_input(reader->sink, find_clock(profiles));
	if (reader->is_ours && import_start_folded(reader->sink, &reader->source, reader->err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(profiles); i++) {
		if (read_profile(reader, json_array_get(profiles, i),
				 json_array_size(profiles) > 1) < 0)
			return -1;
	}
	return reader->is_ours ? import_end_folded(reader->sink, &reader->source, reader->err) : 0;
}

static int read_document(json_t *document, struct sink *sink, struct error *err)
{
	struct meta meta = { 0 };
	struct reader reader = {
		.sink = sink,
		.err = err,
		.is_ours = str_starts_with(import_json_text(document, "exporter"),
					   STR(EXPORTER_PREFIX)),
		.source.meta = &meta,
	};
	int status =
		import_json_meta(document, &meta, err) < 0 ? -1 : read_profiles(&reader, document);

	meta_deinit(&meta);
	frame_store_deinit(&reader.frames);
	vec_deinit(&reader.open);
	return status;
}

static int read_speedscope(struct input *in, struct sink *sink, struct error *err)
{
	return import_json(in, sink, read_document, err);
}

const struct format format_speedscope = { .name = "speedscope JSON",
					  .content = CONTENT_SPEEDSCOPE,
					  .read = read_speedscope };
