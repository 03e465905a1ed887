/* The text of perf script, prec and simpleperf: decides what each line is, and builds samples. */
#include <inttypes.h>

#include "collapse/formats.h"
#include "collapse/line_cache.h"
#include "collapse/perf/asides.h"
#include "collapse/perf/frames.h"
#include "collapse/perf/layout.h"
#include "collapse/perf/words.h"
#include "lib/diag.h"
#include "lib/sniff.h"

enum sample_state {
	NO_SAMPLE,
	SAMPLE_KEPT,
	SAMPLE_LEFT_OUT, /* its lines are read all the same, and dropped */
};

/* The kinds of cached line. A source line's position and flags travel in a struct frame. */
enum line_kind {
	LINE_FRAMES,
	LINE_SOURCE,
};

struct reader {
	struct input *in;
	struct sink *sink;
	struct error *err;
	struct line_cache cache;
	struct layout layout;
	bool surveyed;
	struct losses losses;

	enum sample_state state;
	bool in_jvm;
	bool has_chain; /* until then, sink->frames holds at most the frame in the header's tail */
	bool after_blank; /* nothing but blank lines has come since the last frame or header */
	bool tabbed;      /* the last frame that was parsed starts with a tab */
	uint64_t header_line_number;
};

/* A line, and what it takes to judge it. */
struct line {
	struct str text;  /* as input_line() gives it */
	struct str whole; /* as it stands in the input, with its newline */
};

static int reject(struct reader *reader, struct str line, const char *reason)
{
	return input_reject(reader->in, line, reason, reader->err);
}

static int fail_in_sample(struct reader *reader)
{
	return error_set(reader->err, "%s:%" PRIu64 ": %s", reader->in->name,
			 reader->header_line_number, reader->err->text);
}

static int end_sample(struct reader *reader)
{
	bool kept = reader->state == SAMPLE_KEPT;

	reader->state = NO_SAMPLE;
	reader->has_chain = false;
	return kept && sink_end(reader->sink, reader->err) < 0 ? fail_in_sample(reader) : 0;
}

static int check_depth(struct reader *reader)
{
	if (reader->sink->frames.count <= STACK_FRAMES_MAX)
		return 0;
	error_format(reader->err, STACK_TOO_DEEP_TEXT);
	return fail_in_sample(reader);
}

static inline void add_cached(frame_list *frames, const struct cached_line *line)
{
	vec_reserve(frames, frames->count + line->frame_count);
	frames->items[frames->count++] = line->frames[0];
	for (size_t i = 1; i < line->frame_count; i++)
		frames->items[frames->count++] = line->frames[i];
}

static inline void add_source(frame_list *frames, const struct frame *source)
{
	vec_last(frames).position = source->position;
	vec_last(frames).flags |= source->flags;
}

/* Names the frame in text, and caches the result under key. */
static void add_parsed(struct reader *reader, struct str text, struct str key)
{
	frame_list *frames = &reader->sink->frames;
	struct raw_frame raw = frame_parse(text, reader->layout.has_modules);
	size_t first = frames->count;

	naming_add_frames(&reader->sink->naming, &raw, reader->in_jvm, frames);
	line_cache_add(&reader->cache, key, reader->in_jvm, LINE_FRAMES, frames->items + first,
		       frames->count - first);
}

/* "sched:sched_switch", as against an event with modifiers, "cycles:ppp". */
static bool is_tracepoint(struct str event)
{
	str_split(&event, ':');
	for (size_t i = 0; i < event.len; i++) {
		if (!strchr("ukhpPGHSDIWebRX/", event.ptr[i]))
			return true;
	}
	return false;
}

static void add_tail_frame(struct reader *reader, const struct header *header)
{
	struct str text = frame_in_tail(header->tail, is_tracepoint(header->sample.event));

	if (!text.len)
		return;

	const struct cached_line *line = line_cache_find(&reader->cache, text, reader->in_jvm);
	if (line)
		add_cached(&reader->sink->frames, line);
	else
		add_parsed(reader, text, text);
}

static int begin_sample(struct reader *reader, struct header *header)
{
	struct sample *sample = &header->sample;

	if (end_sample(reader) < 0)
		return -1;
	sample->fields |= reader->layout.fields & SAMPLE_COMM;
	if (sample->fields & ANCHOR_FIELDS) {
		reader->layout.shape = SHAPE_ANCHORED;
		reader->layout.fields = sample->fields;
	}
	reader->header_line_number = reader->in->line_number;
	reader->in_jvm = str_starts_with(sample->comm, STR("java"));
	reader->after_blank = false;
	line_cache_break(&reader->cache);

	int status = sink_begin(reader->sink, sample, reader->err);
	if (status < 0)
		return fail_in_sample(reader);
	reader->state = status ? SAMPLE_KEPT : SAMPLE_LEFT_OUT;
	if (header->tail.len && !is_exact_frame(next_filled_line(reader->in->lines)))
		add_tail_frame(reader, header);
	return 0;
}

static inline void begin_chain(struct reader *reader)
{
	if (!reader->has_chain)
		reader->sink->frames.count = 0;
	reader->has_chain = true;
	reader->after_blank = false;
}

static int read_frame(struct reader *reader, const struct line *line)
{
	if (reader->state == NO_SAMPLE) {
		struct header none = { .sample = { .comm = STR(""), .event = STR("") } };

		if (reader->layout.shape != SHAPE_NO_HEADERS)
			return reject(reader, line->text, "a frame with no sample header above it");
		if (begin_sample(reader, &none) < 0)
			return -1;
	}
	begin_chain(reader);
	reader->tabbed = line->text.ptr[0] == '\t';

	/* A chain's first line comes this way even if it is in the cache. */
	const struct cached_line *known =
		reader->sink->frames.count
			? NULL
			: line_cache_find(&reader->cache, line->whole, reader->in_jvm);
	if (known && known->kind == LINE_FRAMES)
		add_cached(&reader->sink->frames, known);
	else
		add_parsed(reader, line->text, line->whole);
	return check_depth(reader);
}

static bool read_source_line(struct reader *reader, const struct line *line)
{
	struct word first = first_word(line->text);
	struct source_line source;

	if (reader->state == NO_SAMPLE || !reader->sink->frames.count ||
	    !source_line_parse(line->text, &source))
		return false;
	/* Both "  a b.c:1" and "7f3c JS:f a.js:1" start with hex; perf indents the first by two. */
	if (is_address(first.text) && (first.width != first.text.len + 2 || first.text.len > 5))
		return false;

	struct frame frame = {
		.position = naming_position(&reader->sink->naming, source.position),
		.flags = source.inlined ? FRAME_INLINED : 0,
	};
	add_source(&reader->sink->frames, &frame);
	if (reader->has_chain)
		line_cache_add(&reader->cache, line->whole, reader->in_jvm, LINE_SOURCE, &frame, 1);
	return true;
}

/* Whether a line that can be read as an anchored header is one. */
static bool is_header(struct reader *reader, struct str line, const struct header *header)
{
	unsigned fields = header->sample.fields;
	bool expected = reader->layout.shape == SHAPE_ANCHORED;

	if (fields & SAMPLE_TIME)
		return expected || (fields & SAMPLE_EVENT);
	if (expected && header_has_fields(header, reader->layout.fields)) {
		/* With only an event to go by, "7f3c LazyCompile: f" and "note: x" would pass. */
		if ((fields & NUMBER_FIELDS) || !header->tail.len ||
		    frame_in_tail(header->tail, true).len)
			return true;
		return is_tracepoint(header->sample.event) && !may_be_frame(line);
	}
	return (fields & NUMBER_FIELDS) && !header->tail.len &&
	       may_be_frame(next_filled_line(reader->in->lines));
}

static bool is_bare_header(struct reader *reader, struct str line, struct header *header)
{
	struct str lines = reader->in->lines;
	struct str next = next_filled_line(lines);

	if (reader->layout.shape != SHAPE_BARE_CHAINS && reader->layout.shape != SHAPE_BARE_LINES)
		return false;
	if (!header_parse_bare(line, reader->layout.fields, header) ||
	    !header_has_fields(header, reader->layout.fields))
		return false;
	if (reader->layout.shape == SHAPE_BARE_LINES)
		return header->tail.len || header_has_padded_comm(line) ||
		       (header->sample.fields & NUMBER_FIELDS);
	/* What looks like a frame is a header only where one is due. */
	if (may_be_frame(line))
		return reader->state == NO_SAMPLE ||
		       (reader->has_chain && (reader->after_blank || reader->tabbed) &&
			(!is_blank(*line.ptr) || !(reader->layout.fields & SAMPLE_COMM)));
	/* A blank line below stands for an empty call chain. */
	return may_be_frame(next) || !str_trim(str_split(&lines, '\n')).len;
}

static int read_meta(struct reader *reader, struct str line)
{
	/* prec shows its own progress, and the time is the program's, not ours. */
	stream_hide_progress(reader->in->stream);
	switch (meta_join_line(&reader->sink->profile->meta, line, reader->err)) {
	case META_FAILED:
		return input_locate_error(reader->in, reader->err);
	case META_UNREADABLE: {
		struct error reason = *reader->err;

		return reject(reader, line, reason.text);
	}
	default:
		return 0;
	}
}

/* A thread's name may start with '#'. Its call chain or its padding tells it from a comment. */
static bool is_comment(struct reader *reader, struct str line)
{
	struct header header;

	if (*str_trim_left(line).ptr != '#')
		return false;
	if (header_has_padded_comm(line) && line.len > COMM_COLUMNS)
		return !header_parse(line, reader->layout.fields, &header) &&
		       reader->layout.shape != SHAPE_BARE_LINES;
	if (reader->layout.shape == SHAPE_BARE_LINES)
		return !header_has_padded_comm(line);
	if (!may_be_frame(next_filled_line(reader->in->lines)))
		return true;
	if (reader->layout.shape == SHAPE_BARE_CHAINS)
		return line.len == 1 || is_blank(line.ptr[1]) ||
		       (reader->state != NO_SAMPLE && !reader->after_blank);
	return !header_parse(line, reader->layout.fields, &header) ||
	       header.sample.comm.len >= COMM_COLUMNS || !(header.sample.fields & NUMBER_FIELDS);
}

/* After a call chain, phys_addr and brstackinsn print lines that start with an address too. */
static bool is_address_detail(const struct reader *reader, struct str line)
{
	struct word first = first_word(line);

	if (!reader->has_chain || !reader->tabbed)
		return false;
	if (line.ptr[0] != '\t')
		return first.width == ADDRESS_DIGITS &&
		       (line.len == first.width || aside_is_detail(str_skip(line, first.width)));
	return first.text.len == ADDRESS_DIGITS && line.len > first.width &&
	       line.ptr[first.width] == '\t' && !str_ends_with(line, STR(")"));
}

static int read_unknown(struct reader *reader, struct str line)
{
	/* This may be a damaged header, whose frames do not belong to the sample above. */
	if (reader->after_blank && reader->has_chain && end_sample(reader) < 0)
		return -1;
	return reject(reader, line, "neither a sample nor a frame");
}

static int read_other_line(struct reader *reader, const struct line *line)
{
	struct str text = line->text;
	struct header header;
	bool parsed = header_parse(text, reader->layout.fields, &header);
	bool has_event = parsed && (header.sample.fields & SAMPLE_EVENT);

	if ((!has_event || str_starts_with(header.sample.event, STR("PERF_RECORD_")) ||
	     header.sample.comm.len >= COMM_COLUMNS) &&
	    aside_is_record(text, &reader->losses))
		return 0;
	if (!(has_event && (header.sample.fields & SAMPLE_TIME)) &&
	    aside_is_message(text, &reader->losses))
		return 0;
	if (parsed && is_header(reader, text, &header)) {
		/* -F metric repeats the start of the header on a line of its own. */
		if (str_equal(header.sample.event, STR("metric")))
			return 0;
		return begin_sample(reader, &header);
	}
	if (read_source_line(reader, line))
		return 0;
	if (may_be_frame(text) ? is_address_detail(reader, text) : aside_is_detail(text))
		return 0;
	if (is_bare_header(reader, text, &header))
		return begin_sample(reader, &header);
	if (may_be_frame(text) && reader->layout.shape != SHAPE_BARE_LINES &&
	    (is_blank(*text.ptr) || !reader->tabbed || first_word(text).text.len > 3))
		return read_frame(reader, line);
	return read_unknown(reader, text);
}

static int read_line(struct reader *reader, const struct line *line)
{
	/* A header ends the sample before it, so blank lines can be lost or added without harm. */
	if (!line->text.len) {
		reader->after_blank = true;
		return reader->layout.shape == SHAPE_NO_HEADERS ? end_sample(reader) : 0;
	}
	if (is_exact_frame(line->text))
		return read_frame(reader, line);
	if (meta_is_line(line->text))
		return read_meta(reader, line->text);
	return is_comment(reader, line->text) ? 0 : read_other_line(reader, line);
}

/* The path that nearly every line takes: frames and source lines that were seen before. */
static int read_cached_lines(struct reader *reader)
{
	frame_list *frames = &reader->sink->frames;
	struct str lines = reader->in->lines;
	uint64_t count = 0;

	for (; lines.len && *lines.ptr != '\n'; count++) {
		const struct cached_line *line =
			line_cache_find_first(&reader->cache, lines, reader->in_jvm);

		if (!line)
			break;
		if (line->kind == LINE_SOURCE)
			add_source(frames, line->frames);
		else
			add_cached(frames, line);
		lines = str_skip(lines, line->len);
	}
	reader->in->lines = lines;
	reader->in->line_number += count;
	reader->after_blank &= !count;
	return check_depth(reader);
}

/* Whether a line that is not blank follows the first. */
static bool shows_next_line(struct str lines)
{
	str_split(&lines, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		if (!is_blank(lines.ptr[i]) && lines.ptr[i] != '\n')
			return true;
	}
	return lines.len >= SURVEY_SIZE;
}

/* Whether the first line is one of those that can precede the samples at any length. */
static bool starts_with_preamble(struct str lines)
{
	struct str line = str_trim(str_split(&lines, '\n'));
	struct losses ignored = { 0 };

	str_cut_prefix(&line, STR(UTF8_BOM));
	return !line.len || str_starts_with(line, STR("# ")) || str_equal(line, STR("#")) ||
	       aside_is_record(line, &ignored);
}

/* Brings the lines to hand that it takes to judge the first. Returns 0 at the end. */
static int look_ahead(struct reader *reader)
{
	struct input *in = reader->in;
	int status = 1;

	while (status > 0 &&
	       (!in->lines.len || (*in->lines.ptr != '\n' && !shows_next_line(in->lines))))
		status = input_fill(in, reader->err);
	if (status >= 0 && !reader->surveyed && !starts_with_preamble(in->lines)) {
		while (status > 0 && in->lines.len <= SURVEY_SIZE)
			status = input_fill(in, reader->err);
		reader->layout = layout_survey(in->lines);
		reader->surveyed = true;
	}
	return status < 0 ? -1 : in->lines.len > 0;
}

static int read_lines(struct reader *reader)
{
	struct input *in = reader->in;

	for (;;) {
		if (reader->has_chain && read_cached_lines(reader) < 0)
			return -1;

		int status = look_ahead(reader);
		if (status <= 0)
			return status < 0 ? -1 : end_sample(reader);

		struct line line = { .whole = in->lines };
		if (input_line(in, &line.text, reader->err) < 0)
			return -1;
		line.whole.len -= in->lines.len;
		if (read_line(reader, &line) < 0)
			return -1;
	}
}

static int read_perf_script(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { .in = in, .sink = sink, .err = err, .layout.has_modules = true };
	int status = read_lines(&reader);

	if (status == 0)
		losses_warn(&reader.losses, in->name);
	sink->lost += reader.losses.records;
	line_cache_deinit(&reader.cache);
	return status;
}

static bool claims_text(struct str head)
{
	enum content content = sniff_content(head);

	/* Some samples look folded, "app 123", so that guess does not count. */
	return content == CONTENT_UNKNOWN || content == CONTENT_FOLDED ||
	       content == CONTENT_PERF_SCRIPT;
}

const struct format format_perf_script = { "perf script text", claims_text, read_perf_script };
