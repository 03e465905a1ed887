/* pprof's profile.proto, as Go, Pyroscope, Parca and pexport write it. */
#include <inttypes.h>
#include <stdio.h>

#include "collapse/import.h"
#include "lib/base/diag.h"
#include "lib/encoding/exchange.h"
#include "lib/encoding/protobuf.h"
#include "lib/names/frame.h"

#define DAMAGED "the pprof profile is cut short or damaged: "
#define NO_COLUMN SIZE_MAX
#define SMALL_FIELDS 16

typedef VEC(struct str) message_list;
typedef VEC(uint64_t) number_list;

/* A message's numbers, by field. */
struct record {
	uint64_t at[SMALL_FIELDS];
};

/* Messages that others refer to by id. */
struct index {
	message_list messages;
	struct intmap places;
};

struct reader {
	struct sink *sink;
	struct error *err;
	struct record header;
	message_list types, samples, strings;
	number_list comments;
	struct index mappings, locations, functions;
	struct frame_store frames; /* an entry for each location */
	bool failed;               /* err says why */

	bool is_ours; /* from pexport */
	struct meta meta;
	struct folded_source source;
	size_t column, count_column; /* of a sample's values */
	struct sample sample;
	uint64_t factor, divisor;
	number_list ids, values; /* of the sample at hand */
};

/* Keeps the first reason. Reading goes on with zeros, so that callers need to check only once. */
static void damaged(struct reader *reader, const char *reason)
{
	if (!reader->failed)
		error_format(reader->err, DAMAGED "%s", reason);
	reader->failed = true;
}

static bool next_field(struct reader *reader, struct cursor *cur, struct proto_field *field)
{
	bool found = proto_next(cur, field);

	if (cur->failed)
		damaged(reader, "a field runs past the end of its message");
	return found && !reader->failed;
}

static struct record read_record(struct reader *reader, struct str message)
{
	struct cursor cur = { .rest = message };
	struct record record = { 0 };

	for (struct proto_field field; next_field(reader, &cur, &field);) {
		if (field.number < SMALL_FIELDS)
			record.at[field.number] = field.value;
	}
	return record;
}

/* A repeated number comes either packed with others or alone, and is the same bytes either way. */
static void add_numbers(struct reader *reader, const struct proto_field *field, number_list *list)
{
	struct cursor cur = { .rest = field->bytes };

	while (cur.rest.len && !cur.failed)
		vec_push(list, proto_varint(&cur));
	if (cur.failed)
		damaged(reader, "a number runs past the end of its list");
}

static struct str string_at(struct reader *reader, uint64_t index)
{
	if (index < reader->strings.count)
		return reader->strings.items[index];
	damaged(reader, "a string is missing from the table");
	return STR("");
}

static void index_add(struct reader *reader, struct index *index, struct str message)
{
	uint64_t id = read_record(reader, message).at[PPROF_ID];

	if (intmap_get(&index->places, id) != INTMAP_NONE)
		damaged(reader, "two records have the same id, as when files are joined with cat");
	intmap_put(&index->places, id, (uint32_t)index->messages.count);
	vec_push(&index->messages, message);
}

/* All zero if there is no such id. */
static struct record index_find(struct reader *reader, const struct index *index, uint64_t id)
{
	uint32_t place = intmap_get(&index->places, id);

	return read_record(reader,
			   place < index->messages.count ? index->messages.items[place] : STR(""));
}

static void index_deinit(struct index *index)
{
	vec_deinit(&index->messages);
	intmap_deinit(&index->places);
}

static void read_fields(struct reader *reader, struct str data)
{
	struct cursor cur = { .rest = data };

	for (struct proto_field field; next_field(reader, &cur, &field);) {
		if (field.number <= PPROF_STRING && field.type != WIRE_BYTES)
			damaged(reader, "a number stands in place of a message");
		else if (field.number == PPROF_SAMPLE_TYPE)
			vec_push(&reader->types, field.bytes);
		else if (field.number == PPROF_SAMPLE)
			vec_push(&reader->samples, field.bytes);
		else if (field.number == PPROF_MAPPING)
			index_add(reader, &reader->mappings, field.bytes);
		else if (field.number == PPROF_LOCATION)
			index_add(reader, &reader->locations, field.bytes);
		else if (field.number == PPROF_FUNCTION)
			index_add(reader, &reader->functions, field.bytes);
		else if (field.number == PPROF_STRING)
			vec_push(&reader->strings, field.bytes);
		else if (field.number == PPROF_COMMENT)
			add_numbers(reader, &field, &reader->comments);
		else if (field.number < SMALL_FIELDS)
			reader->header.at[field.number] = field.value;
	}
	if (!reader->strings.count || !reader->types.count)
		damaged(reader, "it has no string table or no sample type");
	else if (reader->strings.items[0].len)
		damaged(reader, "its first string is not empty");
}

static int read_comments(struct reader *reader)
{
	vec_foreach (index, &reader->comments) {
		struct str text = string_at(reader, *index);

		reader->is_ours |= str_starts_with(text, STR("# " EXPORTER_PREFIX));
		if (meta_is_line(text) &&
		    meta_join_line(&reader->meta, text, reader->err) != META_JOINED)
			return -1;
	}
	return 0;
}

static struct str type_text(struct reader *reader, size_t column, unsigned field)
{
	return string_at(reader, read_record(reader, reader->types.items[column]).at[field]);
}

static size_t find_column(struct reader *reader, struct str name)
{
	for (size_t i = 0; i < reader->types.count; i++) {
		if (str_equal(type_text(reader, i, PPROF_TYPE_NAME), name))
			return i;
	}
	return NO_COLUMN;
}

static const char *list_columns(struct reader *reader, size_t skipped, size_t also_skipped,
				struct buf *text)
{
	for (size_t i = 0; i < reader->types.count && text->len < sizeof(reader->err->text); i++) {
		struct str name = type_text(reader, i, PPROF_TYPE_NAME);

		if (i != skipped && i != also_skipped)
			buf_printf(text, "%s%.*s", text->len ? ", " : "", STR_BRIEF(name));
	}
	return buf_cstr(text);
}

/* As pprof does: the value that the profile prefers, or else its last. */
static int choose_column(struct reader *reader, const char *input_name)
{
	const char *wanted = reader->sink->settings->event;
	struct str preferred = string_at(reader, reader->header.at[PPROF_DEFAULT_TYPE]);
	struct buf others = { 0 };

	if (wanted && reader->is_ours && meta_text_is(&reader->meta, "event", wanted))
		wanted = NULL;
	reader->count_column = find_column(reader, STR("samples"));
	reader->column = find_column(reader, wanted ? str_from(wanted) : preferred);
	if (reader->column == NO_COLUMN && !wanted)
		reader->column = reader->types.count - 1;
	if (reader->failed)
		return -1;
	if (reader->column == NO_COLUMN) {
		error_format(reader->err, "no value is called '%s'; the profile has %s", wanted,
			     list_columns(reader, NO_COLUMN, NO_COLUMN, &others));
	} else if (!wanted &&
		   *list_columns(reader, reader->column, reader->count_column, &others)) {
		struct str kept = type_text(reader, reader->column, PPROF_TYPE_NAME);

		diag_warn("%s: kept %.*s and left out %s; choose with --event-filter", input_name,
			  STR_BRIEF(kept), buf_cstr(&others));
	}
	buf_deinit(&others);
	return reader->column == NO_COLUMN ? -1 : 0;
}

/* pexport writes weights with three decimals as whole numbers of "count/1000". */
static void choose_unit(struct reader *reader)
{
	struct str rest = type_text(reader, reader->column, PPROF_TYPE_UNIT);
	struct str name = str_split(&rest, '/');
	uint64_t divisor;
	bool is_scaled = str_to_u64(rest, &divisor) && divisor && WEIGHT_ONE % divisor == 0;
	struct unit_scale scale = import_unit(is_scaled || !rest.len ? name : STR(""));

	if (!scale.unit)
		scale.unit = reader->column == reader->count_column ? "samples" : "events";
	reader->factor = reader->is_ours ? 1 : scale.factor;
	reader->divisor = is_scaled ? divisor : 1;
	reader->sample = (struct sample){
		.fields = SAMPLE_SUM | SAMPLE_EVENT,
		.event = type_text(reader, reader->column, PPROF_TYPE_NAME),
		.sum.unit = scale.unit,
	};
}

static void add_our_frame(struct reader *reader, const struct raw_frame *raw, struct str file,
			  uint64_t line)
{
	char digits[sizeof("18446744073709551615")];
	struct frame_parts parts = { raw->module, raw->symbol, MARK_NONE, file, { digits, 0 } };
	struct buf text = { 0 };

	parts.line.len = snprintf(digits, sizeof(digits), "%" PRIu64, line);
	frame_join(&text, &parts);
	import_folded_frame(reader->sink, buf_str(&text), &reader->frames.frames);
	buf_deinit(&text);
}

static void add_line(struct reader *reader, struct raw_frame raw, struct str message)
{
	struct record line = read_record(reader, message);
	struct record function =
		index_find(reader, &reader->functions, line.at[PPROF_LINE_FUNCTION]);
	struct str file = string_at(reader, function.at[PPROF_FUNCTION_FILE]);
	uint64_t number = line.at[PPROF_LINE_NUMBER] <= INT64_MAX ? line.at[PPROF_LINE_NUMBER] : 0;

	if (function.at[PPROF_ID] != line.at[PPROF_LINE_FUNCTION])
		damaged(reader, "a location is in a function that is missing");
	raw.symbol = string_at(reader, function.at[PPROF_FUNCTION_NAME]);
	if (!raw.symbol.len)
		raw.symbol = string_at(reader, function.at[PPROF_FUNCTION_SYSTEM_NAME]);
	if (reader->is_ours)
		add_our_frame(reader, &raw, file, number);
	else
		import_frame(reader->sink, &raw, file, number, &reader->frames.frames);
}

/* Each line but the last is inlined into the next. With no line, a location has no symbol. */
static void name_location(struct reader *reader, struct str message)
{
	struct record location = read_record(reader, message);
	struct record mapping =
		index_find(reader, &reader->mappings, location.at[PPROF_LOCATION_MAPPING]);
	char address[sizeof("ffffffffffffffff")];
	struct raw_frame raw = { .symbol = STR(""),
				 .module = string_at(reader, mapping.at[PPROF_MAPPING_FILE]) };
	struct cursor cur = { .rest = message };
	struct str last = { 0 };

	snprintf(address, sizeof(address), "%" PRIx64, location.at[PPROF_LOCATION_ADDRESS]);
	raw.address = str_from(address);
	raw.inlined = true;
	for (struct proto_field field; next_field(reader, &cur, &field);) {
		if (field.number != PPROF_LOCATION_LINE)
			continue;
		if (last.ptr)
			add_line(reader, raw, last);
		last = field.bytes;
	}
	raw.inlined = false;
	add_line(reader, raw, last);
	frame_store_end_entry(&reader->frames);
}

static int add_frames(struct reader *reader)
{
	vec_foreach (id, &reader->ids) {
		uint32_t place = intmap_get(&reader->locations.places, *id);

		if (place == INTMAP_NONE)
			return error_set(reader->err, DAMAGED "location %" PRIu64 " is missing",
					 *id);
		if (import_entry(reader->sink, &reader->frames, place, reader->err) < 0)
			return -1;
	}
	return 0;
}

static int add_sample(struct reader *reader)
{
	const uint64_t *values = reader->values.items;
	uint64_t value = values[reader->column];
	uint64_t samples = reader->count_column == NO_COLUMN ? 0 : values[reader->count_column];

	if (value > INT64_MAX || samples > INT64_MAX)
		return error_set(reader->err, WEIGHT_NEGATIVE_TEXT);
	/* A heap profile lists all that was ever allocated, whether or not any is in use. */
	if (!value && !reader->is_ours)
		return 0;
	if (__builtin_mul_overflow(value, reader->factor, &value))
		return error_set(reader->err, WEIGHT_OVERFLOW_TEXT);
	if (add_frames(reader) < 0)
		return -1;

	struct weight weight = { value / reader->divisor,
				 value % reader->divisor * (WEIGHT_ONE / reader->divisor) };
	if (reader->is_ours)
		return import_folded_stack(reader->sink, &reader->source, weight, weight_of(0),
					   reader->err);
	reader->sample.sum.weight = weight;
	reader->sample.sum.samples = reader->divisor == 1 ? samples : 0;
	return import_sample(reader->sink, &reader->sample, reader->err);
}

static int read_samples(struct reader *reader)
{
	uint64_t seen = reader->sink->selection.seen;

	vec_foreach (message, &reader->samples) {
		struct cursor cur = { .rest = *message };

		reader->ids.count = reader->values.count = 0;
		for (struct proto_field field; next_field(reader, &cur, &field);) {
			if (field.number == PPROF_SAMPLE_LOCATION)
				add_numbers(reader, &field, &reader->ids);
			else if (field.number == PPROF_SAMPLE_VALUE)
				add_numbers(reader, &field, &reader->values);
		}
		if (reader->values.count != reader->types.count)
			damaged(reader, "a sample does not have one value of each type");
		if (reader->failed || !reader->values.items || add_sample(reader) < 0)
			return -1;
	}
	if (reader->samples.count && reader->sink->selection.seen == seen && !seen &&
	    reader->types.count > 1)
		return error_set(
			reader->err,
			"every sample's %.*s is 0; choose another value with --event-filter",
			STR_BRIEF(reader->sample.event));
	return 0;
}

static int read_our_samples(struct reader *reader)
{
	const char *wanted = reader->sink->settings->event;

	reader->source.meta = &reader->meta;
	if (import_start_folded(reader->sink, &reader->source, reader->err) < 0)
		return -1;
	/* choose_column() has matched it, with either the event or pprof's name for it. */
	if (wanted)
		reader->source.sample.event = str_from(wanted);
	if (read_samples(reader) < 0)
		return -1;
	return import_end_folded(reader->sink, &reader->source, reader->err);
}

static int add_times(struct reader *reader)
{
	uint64_t duration_ns = reader->header.at[PPROF_DURATION_NS];
	uint64_t start_ns = reader->header.at[PPROF_TIME_NS];
	struct meta meta = { 0 };

	if (start_ns && start_ns <= INT64_MAX)
		meta_set_number(&meta, "start_time", weight_of(start_ns));
	if (duration_ns && duration_ns <= INT64_MAX)
		meta_set_number(&meta, "duration", weight_of(duration_ns));

	int status = meta_join(&reader->sink->profile->meta, &meta, reader->err);
	meta_deinit(&meta);
	return status;
}

static int read_profile(struct reader *reader, struct str data, const char *input_name)
{
	read_fields(reader, data);
	if (reader->failed || read_comments(reader) < 0 || choose_column(reader, input_name) < 0)
		return -1;
	choose_unit(reader);
	vec_foreach (location, &reader->locations.messages)
		name_location(reader, *location);
	if (string_at(reader, reader->header.at[PPROF_DROP_FRAMES]).len)
		diag_warn(
			"%s: the profile names frames for pprof to drop, and they are kept; pfocus --until cuts them",
			input_name);
	if (reader->failed)
		return -1;
	if (reader->is_ours)
		return read_our_samples(reader);
	return read_samples(reader) < 0 ? -1 : add_times(reader);
}

static int read_pprof(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { .sink = sink, .err = err };
	struct str data;

	if (input_read_all(in, &data, err) < 0)
		return -1;

	int status = read_profile(&reader, data, in->name);
	vec_deinit(&reader.types);
	vec_deinit(&reader.samples);
	vec_deinit(&reader.strings);
	vec_deinit(&reader.comments);
	vec_deinit(&reader.ids);
	vec_deinit(&reader.values);
	index_deinit(&reader.mappings);
	index_deinit(&reader.locations);
	index_deinit(&reader.functions);
	frame_store_deinit(&reader.frames);
	meta_deinit(&reader.meta);
	return status < 0 ? error_set(err, "%s: %s", in->name, err->text) : 0;
}

const struct format format_pprof = { .name = "pprof profile",
				     .content = CONTENT_PPROF,
				     .read = read_pprof };
