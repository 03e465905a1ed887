/* pprof's profile.proto, gzipped. Each distinct frame is a location. */
#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "filters/pexport/export.h"
#include "lib/analysis/overview.h"
#include "lib/cli/tool.h"
#include "lib/encoding/exchange.h"
#include "lib/encoding/protobuf.h"
#include "lib/profile/heap.h"

/* The samples repeat each other so much that higher levels gain little. */
#define COMPRESSION_LEVEL 4
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define ZLIB_MEMORY_LEVEL 8
#define CHUNK_SIZE ((size_t)128 << 10)

struct writer {
	const struct exporter *exporter;
	z_stream zlib;
	struct buf plain;          /* not yet compressed */
	struct buf message, inner; /* being built */
	struct strtab strings;
	struct intmap mappings, functions; /* from the ids of their strings to their own */
};

static void compress_plain(struct writer *writer, int flush)
{
	struct output *out = writer->exporter->out;

	writer->zlib.next_in = (const Bytef *)writer->plain.data;
	writer->zlib.avail_in = (uInt)writer->plain.len;
	do {
		writer->zlib.next_out = (Bytef *)buf_reserve(&out->buf, CHUNK_SIZE);
		writer->zlib.avail_out = CHUNK_SIZE;
		deflate(&writer->zlib, flush);
		out->buf.len += CHUNK_SIZE - writer->zlib.avail_out;
		output_drain(out);
	} while (!writer->zlib.avail_out);
	writer->plain.len = 0;
}

static void write_field(struct writer *writer, unsigned field, struct str bytes)
{
	proto_add_bytes(&writer->plain, field, bytes);
	if (writer->plain.len >= CHUNK_SIZE)
		compress_plain(writer, Z_NO_FLUSH);
}

static void end_message(struct writer *writer, unsigned field)
{
	write_field(writer, field, buf_str(&writer->message));
	writer->message.len = 0;
}

static void end_inner(struct writer *writer, unsigned field)
{
	proto_add_bytes(&writer->message, field, buf_str(&writer->inner));
	writer->inner.len = 0;
}

static uint32_t string_id(struct writer *writer, struct str text)
{
	return strtab_intern(&writer->strings, text);
}

/* Pyroscope and Parca know a profile's kind by these names, which are Go's. */
static const char *type_name(const char *event, const char *unit)
{
	if (strcmp(unit, "samples") == 0)
		return "samples";
	if (strcmp(unit, "ns") == 0 &&
	    (!event || strncmp(event, "cpu-clock", strlen("cpu-clock")) == 0 ||
	     strncmp(event, "task-clock", strlen("task-clock")) == 0))
		return "cpu";
	if (strcmp(unit, "ns") == 0 && strcmp(event, EVENT_WALL_CLOCK) == 0)
		return "wall";
	if (event &&
	    (strcmp(event, EVENT_HEAP_PEAK) == 0 || strcmp(event, EVENT_HEAP_UNFREED) == 0))
		return "inuse_space";
	if (event && strcmp(event, EVENT_HEAP_ALLOCATED) == 0)
		return "alloc_space";
	if (event && strcmp(event, EVENT_HEAP_ALLOCATIONS) == 0)
		return "alloc_objects";
	return event && *event ? event : strcmp(unit, "bytes") == 0 ? "space" : unit;
}

static const char *unit_name(const char *unit)
{
	if (strcmp(unit, "ns") == 0)
		return "nanoseconds";
	return strcmp(unit, "samples") == 0 || strcmp(unit, "events") == 0 ? "count" : unit;
}

/*
 * Pyroscope refuses a type with a '-', splits its queries at ':', and makes a Prometheus metric's
 * name of a type that it does not know.
 */
static void add_identifier(struct buf *buf, const char *text)
{
	if (!*text || is_digit(*text))
		buf_add_char(buf, '_');
	for (; *text; text++)
		buf_add_char(buf, (char)(is_alpha(*text) || is_digit(*text) ? *text : '_'));
}

static void write_type(struct writer *writer, unsigned field, const char *event, const char *unit)
{
	const struct exporter *exporter = writer->exporter;
	const char *name = type_name(event, unit);
	struct buf text = { 0 };

	add_identifier(&text, name);
	proto_add_number(&writer->message, PPROF_TYPE_NAME, string_id(writer, buf_str(&text)));
	text.len = 0;
	add_identifier(&text, unit_name(unit));
	if (exporter->scale > 1)
		buf_printf(&text, "/%" PRIu64, exporter->scale);
	proto_add_number(&writer->message, PPROF_TYPE_UNIT, string_id(writer, buf_str(&text)));
	end_message(writer, field);
	buf_deinit(&text);
}

static void write_comment(struct writer *writer, struct str text)
{
	proto_add_number(&writer->plain, PPROF_COMMENT, string_id(writer, str_trim(text)));
}

static void write_header(struct writer *writer)
{
	const struct meta *meta = &writer->exporter->profile->meta;
	const char *event = meta_text(meta, "event"), *unit = export_unit(writer->exporter);
	uint64_t samples = meta_number(meta, "samples").whole;
	uint64_t period = samples ? meta_number(meta, "weight").whole / samples : 0;
	uint64_t duration_ns = meta_number(meta, "duration").whole;
	uint64_t start_ns = meta_number(meta, "start_time").whole;
	struct buf line = { 0 };

	write_type(writer, PPROF_SAMPLE_TYPE, event, unit);
	/* As Go's, whatever is counted: pprof compares profiles only if they agree on this. */
	if (heap_is_profile(meta))
		write_type(writer, PPROF_PERIOD_TYPE, NULL, "bytes");
	else
		write_type(writer, PPROF_PERIOD_TYPE, event, unit);
	if (!period || period > INT64_MAX || writer->exporter->scale > 1)
		period = 1;
	proto_add_number(&writer->plain, PPROF_PERIOD, period);
	if (start_ns && start_ns <= INT64_MAX)
		proto_add_number(&writer->plain, PPROF_TIME_NS, start_ns);
	if (duration_ns <= INT64_MAX)
		proto_add_number(&writer->plain, PPROF_DURATION_NS, duration_ns);
	/* pprof keeps a comment that starts with '#' out of its reports. */
	write_comment(writer, STR("# " EXPORTER_PREFIX PFLAME_VERSION));
	meta_format(meta, &line);
	if (line.len)
		write_comment(writer, str_take(buf_str(&line), line.len - 1));
	line.len = 0;
	overview_add_ending(&line, meta);
	if (line.len)
		write_comment(writer, buf_str(&line));
	buf_deinit(&line);
}

/* Frames with no module get a mapping too, or pprof would look for a binary to name them from. */
static uint32_t mapping_id(struct writer *writer, struct str module)
{
	uint32_t file = string_id(writer, module);
	uint32_t id = intmap_get(&writer->mappings, file);

	if (id != INTMAP_NONE)
		return id;
	id = (uint32_t)writer->mappings.count + 1;
	intmap_put(&writer->mappings, file, id);
	proto_add_number(&writer->message, PPROF_ID, id);
	proto_add_number(&writer->message, PPROF_MAPPING_FILE, file);
	proto_add_number(&writer->message, PPROF_MAPPING_HAS_FUNCTIONS, true);
	proto_add_number(&writer->message, PPROF_MAPPING_HAS_FILES, true);
	proto_add_number(&writer->message, PPROF_MAPPING_HAS_LINES, true);
	end_message(writer, PPROF_MAPPING);
	return id;
}

static uint32_t function_id(struct writer *writer, const struct export_frame *frame)
{
	uint32_t name = string_id(writer, frame->name);
	uint32_t file = string_id(writer, frame->file);
	uint64_t key = (uint64_t)file << 32 | name;
	uint32_t id = intmap_get(&writer->functions, key);

	if (id != INTMAP_NONE)
		return id;
	id = (uint32_t)writer->functions.count + 1;
	intmap_put(&writer->functions, key, id);
	proto_add_number(&writer->message, PPROF_ID, id);
	/* With a system name too, pprof would strip templates and parameters from this one. */
	proto_add_number(&writer->message, PPROF_FUNCTION_NAME, name);
	proto_add_number(&writer->message, PPROF_FUNCTION_FILE, file);
	end_message(writer, PPROF_FUNCTION);
	return id;
}

static void write_location(struct writer *writer, uint64_t id, struct str text)
{
	struct export_frame frame = export_split(text);
	uint32_t mapping = mapping_id(writer, frame.module);
	uint32_t function = function_id(writer, &frame);

	proto_add_number(&writer->message, PPROF_ID, id);
	proto_add_number(&writer->message, PPROF_LOCATION_MAPPING, mapping);
	proto_add_number(&writer->inner, PPROF_LINE_FUNCTION, function);
	proto_add_number(&writer->inner, PPROF_LINE_NUMBER, frame.line);
	end_inner(writer, PPROF_LOCATION_LINE);
	end_message(writer, PPROF_LOCATION);
}

static void write_samples(struct writer *writer)
{
	const struct outline *outline = &writer->exporter->outline;
	const uint32_t *name = outline->frames.items;
	uint32_t *path = xcalloc(STACK_FRAMES_MAX, sizeof(*path));
	size_t depth = 0;

	vec_foreach (step, &outline->steps) {
		depth -= step->drop;
		for (uint32_t i = 0; i < step->add; i++)
			path[depth++] = *name++;
		for (size_t i = depth; i--;)
			proto_add_varint(&writer->inner, path[i] + 1);
		end_inner(writer, PPROF_SAMPLE_LOCATION);
		proto_add_varint(&writer->inner, step->stack->weight.whole);
		end_inner(writer, PPROF_SAMPLE_VALUE);
		end_message(writer, PPROF_SAMPLE);
	}
	free(path);
}

static void write_pprof(const struct exporter *exporter)
{
	struct writer writer = { .exporter = exporter };

	if (deflateInit2(&writer.zlib, COMPRESSION_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
			 ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	string_id(&writer, STR(""));
	write_header(&writer);
	write_samples(&writer);
	for (size_t i = 0; i < exporter->outline.names.count; i++)
		write_location(&writer, i + 1, exporter->outline.names.items[i]);
	vec_foreach (string, &writer.strings.strings)
		write_field(&writer, PPROF_STRING, *string);
	compress_plain(&writer, Z_FINISH);
	deflateEnd(&writer.zlib);
	buf_deinit(&writer.plain);
	buf_deinit(&writer.message);
	buf_deinit(&writer.inner);
	strtab_deinit(&writer.strings);
	intmap_deinit(&writer.mappings);
	intmap_deinit(&writer.functions);
}

const struct export_format export_pprof = {
	.name = "pprof",
	.is_binary = true,
	.keeps_time_order = true,
	.needs_utf8 = true,
	.whole_total_max = INT64_MAX,
	.write = write_pprof,
};
