/* Decides what each line is, and builds samples. */
#include "lib/perf_script/script.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "lib/fold/words.h"
#include "lib/perf_script/deferred.h"
#include "lib/perf_script/layout.h"
#include "lib/perf_script/parallel.h"
#include "lib/perf_script/sideband.h"

/* Threads are worth starting only for a long input. */
#define LINES_BEFORE_THREADS STEP_SIZE(5000)
/* As in "dd" and "cc1". */
#define HEX_COMM_LEN_MAX 3

enum sample_state {
	NO_SAMPLE,
	SAMPLE_KEPT,
	SAMPLE_LEFT_OUT, /* its lines are read all the same, and dropped */
	USER_FRAMES,     /* no sample, but the deferred frames of earlier ones */
};

struct script {
	struct input *in;
	struct error *err;
	struct script_observer *observer; /* or NULL */
	struct reader reader;
	struct layout layout;
	struct losses losses;
	struct deferred deferred;
	bool surveyed;
	bool has_header_rule;
	bool awaits_closing; /* prec's opening metadata has come, and its closing line has not */
	bool any_cookie, any_deferred_chain, any_time;
	uint64_t rejected, rejected_above_samples; /* lines */
	uint64_t threads_line_number;              /* from where to try reading in parallel */

	enum sample_state state;
	int32_t tid;
	uint64_t cookie;  /* 0 if there is none */
	bool after_blank; /* nothing but blank lines has come since the last frame or header */
	char indent;      /* the first byte of the last chain's first frame */
	uint64_t header_line_number;
	size_t header_indent;
};

/* A line, and what it takes to judge it. */
struct line {
	struct str text;  /* as input_line() gives it */
	struct str whole; /* as it stands in the input, with its newline */
};

static int reject(struct script *script, struct str line, const char *reason)
{
	script->rejected++;
	script->rejected_above_samples += !script->header_line_number;
	return input_reject(script->in, line, reason, script->err);
}

static int fail_in_sample(struct script *script)
{
	return error_set(script->err, "%s:%" PRIu64 ": %s", script->in->name,
			 script->header_line_number, script->err->text);
}

/* A sample_ender. */
static int count_sample(void *context)
{
	struct script *script = context;

	if (script->reader.inliner)
		inliner_expand(script->reader.inliner, &script->reader.sink->frames);
	if (script->observer)
		script->observer->see_sample(script->observer->context, script->reader.sink,
					     script->tid);
	return sink_end(script->reader.sink, script->err) < 0 ? fail_in_sample(script) : 0;
}

static int end_sample(struct script *script)
{
	enum sample_state state = script->state;
	uint64_t cookie = script->cookie;

	script->state = NO_SAMPLE;
	script->cookie = 0;
	script->reader.has_chain = false;
	if (state == USER_FRAMES)
		return deferred_add_frames(&script->deferred, cookie);
	if (state != SAMPLE_KEPT)
		return 0;
	return cookie ? deferred_add_sample(&script->deferred, cookie, script->tid)
		      : count_sample(script);
}

static int check_depth(struct script *script)
{
	if (script->reader.sink->frames.count <= STACK_FRAMES_MAX)
		return 0;
	error_format(script->err, STACK_TOO_DEEP_TEXT);
	return fail_in_sample(script);
}

static int begin_sample(struct script *script, struct header *header)
{
	struct sample *sample = &header->sample;

	if (end_sample(script) < 0)
		return -1;
	sample->fields |= script->layout.fields & SAMPLE_COMM;
	if (sample->fields & ANCHOR_FIELDS) {
		script->layout.shape = SHAPE_ANCHORED;
		script->layout.fields = sample->fields;
	}
	script->any_time |= (sample->fields & SAMPLE_TIME) != 0;
	script->header_line_number = script->in->line_number;
	script->tid = sample->tid;
	script->after_blank = false;
	reader_start_frames(&script->reader, header, script->in->lines);

	int status = sink_begin(script->reader.sink, sample, script->err);
	if (status < 0)
		return fail_in_sample(script);
	script->state = status ? SAMPLE_KEPT : SAMPLE_LEFT_OUT;
	return 0;
}

static int begin_user_frames(struct script *script, struct str line, uint64_t cookie)
{
	if (end_sample(script) < 0)
		return -1;
	script->state = USER_FRAMES;
	script->cookie = cookie;
	script->after_blank = false;
	/* Without call chains, as by -G, its one frame follows on the line. */
	script->any_deferred_chain |= str_ends_with(line, STR("]"));
	/* The comm comes first, and that is all that names depend on. */
	reader_start_frames(&script->reader,
			    &(struct header){ .sample.comm = first_word(line).text }, STR(""));
	return 0;
}

/* The user frames of some samples never came. */
static int end_waiting_samples(struct script *script)
{
	struct str marker = STR(MARKER_FRAME(MARKER_TRUNCATED)), text = marker;

	if (script->any_deferred_chain && !script->any_cookie)
		diag_warn(
			"%s: without the field sym, samples cannot be joined to their deferred user frames; run perf script without --no-merge-callchains",
			script->in->name);
	if (!script->any_cookie)
		return 0;
	reader_add_frame(&script->reader, take_line(&text), marker);
	return deferred_finish(&script->deferred);
}

static size_t indent_of(struct str line)
{
	return line.len - str_trim_left(line).len;
}

static int begin_without_header(struct script *script)
{
	struct header none = { .sample = { .comm = STR(""), .event = STR("") } };

	return begin_sample(script, &none);
}

static int read_frame(struct script *script, const struct line *line)
{
	bool is_lone = script->layout.shape == SHAPE_LONE_FRAMES;

	if (script->state == NO_SAMPLE || is_lone) {
		if (script->layout.shape != SHAPE_NO_HEADERS && !is_lone)
			return reject(script, line->text, "a frame with no sample header above it");
		if (begin_without_header(script) < 0)
			return -1;
	}
	if (!script->reader.has_chain)
		script->indent = line->text.ptr[0];
	script->after_blank = false;

	uint64_t cookie = deferred_cookie_in_frame(line->text);
	if (cookie) {
		script->cookie = cookie;
		script->any_cookie = true;
		return 0;
	}
	reader_add_frame(&script->reader, line->text, line->whole);
	return check_depth(script);
}

static bool read_source_line(struct script *script, const struct line *line)
{
	struct word first = first_word(line->text);
	struct source_line source;

	if (script->state == NO_SAMPLE || !script->reader.sink->frames.count ||
	    !source_line_parse(line->text, &source))
		return false;
	/* Both "  a b.c:1" and "7f3c JS:f a.js:1" start with hex; perf indents the first by two. */
	if (is_address(first.text) && (first.width != first.text.len + 2 || first.text.len > 5))
		return false;
	/* A header can be just "kworker/0:1". */
	if (script->layout.shape == SHAPE_BARE_CHAINS &&
	    (is_blank(script->indent) || script->after_blank) &&
	    indent_of(line->text) <= script->header_indent &&
	    (script->layout.fields == SAMPLE_COMM || !is_blank(*line->text.ptr)))
		return false;
	reader_add_source(&script->reader, &source, line->whole);
	return true;
}

/* Whether a line that can be read as an anchored header is one. */
static bool is_header(struct script *script, struct str line, const struct header *header)
{
	unsigned fields = header->sample.fields;
	bool expected = script->layout.shape == SHAPE_ANCHORED;

	if (fields & SAMPLE_TIME)
		return expected || (fields & SAMPLE_EVENT);
	if ((fields & (NUMBER_FIELDS | SAMPLE_EVENT) & ~SAMPLE_PERIOD) ==
	    (SAMPLE_TID | SAMPLE_CPU | SAMPLE_EVENT))
		return true;
	if (expected && header_has_fields(header, script->layout.fields)) {
		/* With only an event to go by, "7f3c LazyCompile: f" and "note: x" would pass. */
		if ((fields & NUMBER_FIELDS) || !header->tail.len ||
		    frame_in_tail(header->tail, true).len)
			return true;
		return event_is_tracepoint(header->sample.event) && !may_be_frame(line);
	}
	return (fields & NUMBER_FIELDS) && (expected || (fields & SAMPLE_EVENT)) &&
	       (!header->tail.len || event_is_tracepoint(header->sample.event)) &&
	       may_be_frame(next_filled_line(script->in->lines));
}

/*
 * Whether a line is a header such as "dd", though it passes for a frame. The frame below it is then
 * indented more; with no indentation left, a real address is longer.
 */
static bool is_hex_comm(const struct script *script, struct str line, struct str lines_below)
{
	struct str below = take_line(&lines_below);
	struct header header;

	if (!may_be_frame(below) || *line.ptr == '\t' ||
	    !header_parse_bare(line, script->layout.fields, &header) || header.tail.len ||
	    !header.sample.comm.len || !header_has_fields(&header, script->layout.fields))
		return false;
	if (indent_of(below) != indent_of(line))
		return first_word(below).width > first_word(line).width &&
		       first_word(line).width < ADDRESS_DIGITS;
	return is_alpha(*header.sample.comm.ptr) && header.sample.comm.len <= HEX_COMM_LEN_MAX;
}

/* Whether what passes for the first header has no frames, and a comm that no other header has. */
static bool is_title(const struct script *script, const struct header *header)
{
	struct str lines = lines_below_title(script->in->lines);
	struct str next = next_filled_line(lines);

	if (script->header_line_number || script->layout.shape != SHAPE_BARE_CHAINS ||
	    !header->sample.comm.len || !next.len)
		return false;

	struct str below = str_between(str_end(next), str_end(lines));
	take_line(&below);
	return (!may_be_frame(next) || is_hex_comm(script, next, below)) &&
	       !has_line_starting(lines, header->sample.comm);
}

static bool is_bare_header(struct script *script, struct str line, struct header *header)
{
	struct str lines = script->in->lines;
	struct str next = next_filled_line(lines);

	if (script->layout.shape != SHAPE_BARE_CHAINS && script->layout.shape != SHAPE_BARE_LINES)
		return false;
	if (!header_parse_bare(line, script->layout.fields, header) ||
	    !header_has_fields(header, script->layout.fields))
		return false;
	if (script->layout.shape == SHAPE_BARE_LINES)
		return header->tail.len || header_has_padded_comm(line) ||
		       ((header->sample.fields & NUMBER_FIELDS) && !script->layout.has_tails);
	/* What looks like a frame is a header only where one is due. */
	if (may_be_frame(line))
		return script->state == NO_SAMPLE ||
		       (script->indent == '\t' && *line.ptr != '\t') ||
		       (script->reader.has_chain && script->after_blank &&
			first_word(line).width < ADDRESS_DIGITS) ||
		       (script->indent == ' ' && !is_blank(*line.ptr)) ||
		       (!script->indent && is_hex_comm(script, line, lines));
	/* A blank line below stands for an empty call chain. */
	return may_be_frame(next) || !str_trim(str_split(&lines, '\n')).len;
}

static void end_recording(struct script *script)
{
	if (!script->awaits_closing)
		return;
	diag_warn("%s: " PARTIAL_CUT "; using the samples that it has", script->in->name);
	meta_set_text(&script->reader.sink->profile->meta, META_PARTIAL, STR(PARTIAL_CUT));
}

/* prec opens a stream with a line that names its sampler, and closes it with its counts too. */
static void follow_recording(struct script *script, struct str line)
{
	struct meta meta = { 0 };

	meta_join_line(&meta, line, &(struct error){ 0 });
	if (meta_has(&meta, "samples")) {
		script->awaits_closing = false;
	} else if (meta_has(&meta, "sampler") && script->has_header_rule) {
		end_recording(script);
		script->awaits_closing = true;
	}
	if (!meta_has(&meta, "samples"))
		sink_read_clock(script->reader.sink, &meta);
	meta_deinit(&meta);
}

static int read_meta(struct script *script, struct str line)
{
	/* prec shows its own progress, and the time is the program's, not ours. */
	stream_hide_progress(script->in->stream);
	switch (meta_join_line(&script->reader.sink->profile->meta, line, script->err)) {
	case META_FAILED:
		return input_locate_error(script->in, script->err);
	case META_UNREADABLE: {
		struct error reason = *script->err;

		return reject(script, line, reason.text);
	}
	default:
		follow_recording(script, line);
		return 0;
	}
}

/* A thread's name may start with '#'. Its call chain or its padding tells it from a comment. */
static bool is_comment(struct script *script, struct str line)
{
	struct header header;

	if (*str_trim_left(line).ptr != '#')
		return false;
	if (header_has_padded_comm(line) && line.len > COMM_COLUMNS)
		return script->layout.shape != SHAPE_BARE_LINES &&
		       !header_parse(line, script->layout.fields, &header);
	if (script->layout.shape == SHAPE_BARE_LINES)
		return !header_has_padded_comm(line);
	if (!may_be_frame(next_filled_line(script->in->lines)))
		return true;
	if (script->layout.shape == SHAPE_BARE_CHAINS)
		return line.len == 1 || is_blank(line.ptr[1]) ||
		       (script->state != NO_SAMPLE && !script->after_blank);
	return !header_parse(line, script->layout.fields, &header) ||
	       header.sample.comm.len >= COMM_COLUMNS ||
	       !((header.sample.fields & NUMBER_FIELDS) ||
		 (header_has_fields(&header, script->layout.fields) && !is_blank(line.ptr[1])));
}

/* After a call chain, phys_addr, brstackinsn and simpleperf's "fd : 3" start with hex too. */
static bool is_address_detail(const struct script *script, struct str line)
{
	struct word first = first_word(line);

	if (!script->reader.has_chain || script->indent != '\t')
		return false;
	if (str_equal(first_word(str_skip(line, first.width)).text, STR(":")))
		return true;
	if (line.ptr[0] != '\t')
		return first.width == ADDRESS_DIGITS &&
		       (line.len == first.width || sideband_is_detail(str_skip(line, first.width)));
	return first.text.len == ADDRESS_DIGITS && line.len > first.width &&
	       line.ptr[first.width] == '\t' && !str_ends_with(line, STR(")"));
}

static int read_unknown(struct script *script, struct str line)
{
	/* This may be a damaged header, whose frames do not belong to the sample above. */
	if (script->after_blank && end_sample(script) < 0)
		return -1;
	return reject(script, line,
		      script->layout.lost_padding && !script->any_time
			      ? "neither a sample nor a frame, in text that has lost perf's padding"
			      : "neither a sample nor a frame");
}

/* Whether a line above the first sample is a title, though it reads as data. header may be NULL. */
static bool is_prose(const struct script *script, struct str line, const struct header *header)
{
	if (script->header_line_number)
		return false;
	/* "a bad case" passes for a frame. */
	if (script->layout.has_tabs && !is_blank(*line.ptr))
		return true;
	return header && is_title_with_colon(header, script->in->lines,
					     script->layout.shape == SHAPE_ANCHORED);
}

static int read_remark(struct script *script, struct str line)
{
	if (script->observer)
		script->observer->see_remark(script->observer->context, line);
	return 0;
}

static int read_other_line(struct script *script, const struct line *line)
{
	struct str text = line->text;
	struct header header;
	bool parsed = header_parse(text, script->layout.fields, &header);
	bool has_event = parsed && (header.sample.fields & SAMPLE_EVENT);

	if ((!has_event || event_is_pseudo(header.sample.event) ||
	     header.sample.comm.len >= COMM_COLUMNS) &&
	    sideband_is_record(text, &script->losses))
		return read_remark(script, text);
	if (!(has_event && (header.sample.fields & SAMPLE_TIME)) &&
	    sideband_is_message(text, &script->losses))
		return 0;
	if (is_prose(script, text, parsed ? &header : NULL))
		return reject(script, text, "a title, or a sample with no frames");
	if (parsed && is_header(script, text, &header)) {
		if (event_is_pseudo(header.sample.event))
			return 0;
		return begin_sample(script, &header);
	}
	if (read_source_line(script, line))
		return 0;
	if (may_be_frame(text) ? is_address_detail(script, text) : sideband_is_detail(text))
		return 0;
	if (is_bare_header(script, text, &header)) {
		if (is_title(script, &header))
			return reject(script, text, "a title, or a sample with no frames");
		script->header_indent = indent_of(text);
		return begin_sample(script, &header);
	}
	if (may_be_frame(text) && script->layout.shape != SHAPE_BARE_LINES &&
	    (is_blank(*text.ptr) || script->indent != '\t' || first_word(text).text.len > 3))
		return read_frame(script, line);
	return read_unknown(script, text);
}

/* A header ends the sample before it, so blank lines can be lost or added without harm. */
static int read_blank_line(struct script *script, const struct line *line)
{
	bool follows_blank = script->after_blank;
	struct str below = script->in->lines;

	script->after_blank = true;
	if (script->layout.shape == SHAPE_NO_HEADERS)
		return end_sample(script);
	/* Where a header is only a comm, an empty comm leaves only the space after it. */
	if (script->layout.fields == SAMPLE_COMM && follows_blank && *line->whole.ptr == ' ' &&
	    may_be_frame(take_line(&below)))
		return begin_without_header(script);
	return 0;
}

static int read_line(struct script *script, const struct line *line)
{
	struct header header;

	if (!line->text.len)
		return read_blank_line(script, line);
	if (reader_parse_plain_header(&script->reader, line->text, &header))
		return begin_sample(script, &header);
	if (is_exact_frame(line->text))
		return read_frame(script, line);
	if (meta_is_line(line->text))
		return read_meta(script, line->text);

	uint64_t cookie = deferred_cookie_in_header(line->text);
	if (cookie)
		return begin_user_frames(script, line->text, cookie);
	script->has_header_rule |= str_ends_with(line->text, STR("# ========"));
	return is_comment(script, line->text) ? read_remark(script, line->text)
					      : read_other_line(script, line);
}

static int read_chain(struct script *script)
{
	struct input *in = script->in;
	bool is_first = !script->reader.has_chain;
	char indent = *in->lines.ptr;
	size_t count = reader_take_chain(&script->reader, &in->lines);

	in->line_number += count;
	script->after_blank &= !count;
	if (is_first && script->reader.has_chain)
		script->indent = indent;
	return check_depth(script);
}

/* Whether a line that is not blank follows the first, or it does not matter. */
static bool shows_next_line(struct str lines)
{
	return lines.len >= SURVEY_SIZE || !take_line(&lines).len || next_filled_line(lines).len;
}

/* Whether the first line is one of those that can precede the samples at any length. */
static bool starts_with_preamble(struct str lines)
{
	struct str line = str_trim(str_split(&lines, '\n'));
	struct losses ignored = { 0 };

	str_cut_prefix(&line, STR(UTF8_BOM));
	return !line.len || str_starts_with(line, STR("# ")) || str_equal(line, STR("#")) ||
	       sideband_is_record(line, &ignored);
}

/* Whether the lines at hand are too few to judge the first. */
static bool needs_more(const struct script *script)
{
	struct str lines = script->in->lines;

	if (!lines.len || str_equal(lines, STR(" \n")))
		return true;
	if (!script->surveyed && !starts_with_preamble(lines))
		return lines.len <= SURVEY_SIZE;
	return !shows_next_line(lines);
}

static void survey(struct script *script)
{
	struct layout layout = layout_survey(script->in->lines);

	script->layout = layout;
	script->surveyed = true;
	script->reader.expect_modules = layout.has_modules;
	if ((layout.fields & TELLING_FIELDS) == TELLING_FIELDS)
		script->reader.plain_fields = layout.fields;
}

static int read_next_line(struct script *script)
{
	struct input *in = script->in;
	struct line line = { .whole = in->lines };

	if (!script->surveyed && !starts_with_preamble(in->lines))
		survey(script);
	if (input_line(in, &line.text, script->err) < 0)
		return -1;
	line.whole.len -= in->lines.len;
	return read_line(script, &line);
}

/* But for lone frames, this only spares the cache some searches that would fail. */
static bool expects_chain(const struct script *script)
{
	struct str lines = script->in->lines;

	return script->state != NO_SAMPLE && lines.len &&
	       script->layout.shape != SHAPE_LONE_FRAMES &&
	       (*lines.ptr == '\t' || (script->indent && !script->after_blank));
}

/* A piece_reader. */
static int read_piece(void *context, size_t keep)
{
	struct script *script = context;
	struct input *in = script->in;

	reader_drop_lines(&script->reader);
	while (in->lines.len > keep) {
		if (read_next_line(script) < 0 || (expects_chain(script) && read_chain(script) < 0))
			return -1;
	}
	return end_sample(script);
}

/* Under --inline, each thread would read the binaries for itself, and that is most of the work. */
static bool can_start_threads(struct script *script)
{
	const struct sink *sink = script->reader.sink;
	struct str lines = script->in->lines;
	struct header header;

	return script->in->line_number >= script->threads_line_number && !sink->settings->inlines &&
	       !script->observer && !sink->settings->time_order && sink->selection.has_origin &&
	       sink->has_input_started &&
	       reader_parse_plain_header(&script->reader, take_line(&lines), &header);
}

static int read_in_parallel(struct script *script)
{
	if (end_sample(script) < 0 ||
	    parallel_read(script->in, &script->reader, read_piece, script, script->err) < 0)
		return -1;
	reader_drop_lines(&script->reader);
	/* Plain headers may come back, but must not have threads start and stop all the time. */
	script->threads_line_number = script->in->line_number * 2;
	return 0;
}

static int read_lines(struct script *script)
{
	struct input *in = script->in;
	int more = 1;

	while (more > 0 || (more == 0 && in->lines.len)) {
		if (expects_chain(script) && read_chain(script) < 0)
			return -1;
		if (more && needs_more(script)) {
			reader_drop_lines(&script->reader);
			more = input_fill(in, script->err);
		} else if (more && can_start_threads(script)) {
			if (read_in_parallel(script) < 0)
				return -1;
		} else if (in->lines.len && read_next_line(script) < 0) {
			return -1;
		}
	}

	/* prec ends each sample with a blank line. One that is cut has lost its callers. */
	bool is_cut = script->awaits_closing && !script->after_blank;
	return more < 0 || (!is_cut && end_sample(script) < 0) ? -1 : end_waiting_samples(script);
}

/* With few fields, stray lines of any table pass for samples. The other lines give it away. */
static bool is_other_text(const struct script *script)
{
	uint64_t lines = script->in->line_number, title = script->rejected_above_samples;
	uint64_t strays = script->rejected - (title < lines / 2 ? title : 0);

	return !script->any_time && script->indent != '\t' && strays > 3 && strays > lines / 10;
}

int perf_script_read(struct input *in, struct sink *sink, struct script_observer *observer,
		     struct error *err)
{
	struct script script = {
		.observer = observer,
		.in = in,
		.err = err,
		.layout.fields = NO_USUAL_FIELDS,
		.threads_line_number = input_is_large(in) ? 0 : LINES_BEFORE_THREADS,
	};

	reader_init(&script.reader, sink);
	if (observer)
		reader_keep_lines(&script.reader, &observer->frame_lines);
	script.deferred =
		(struct deferred){ .sink = sink, .end_sample = count_sample, .context = &script };

	int status = read_lines(&script);
	if (status == 0 && is_other_text(&script))
		status = PERF_SCRIPT_MISTAKEN;
	if (status == 0 && script.layout.doubt)
		diag_warn("%s: %s", in->name, script.layout.doubt);
	if (status == 0) {
		losses_warn(&script.losses, in->name);
		end_recording(&script);
	}
	sink->lost += script.losses.records;
	deferred_deinit(&script.deferred);
	reader_deinit(&script.reader);
	return status;
}
