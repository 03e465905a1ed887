#include "collapse/perf/reader.h"

#include "collapse/perf/layout.h"
#include "lib/fold/symbol.h"
#include "lib/utf8.h"

/* The kinds of cached line. A source line's position and flags travel in a struct frame. */
enum line_kind {
	LINE_FRAMES,
	LINE_SOURCE,
};

void reader_init(struct reader *reader, struct sink *sink)
{
	*reader = (struct reader){ .sink = sink, .expect_modules = true };
	reader->inliner = inliner_create(&sink->namer);
	line_cache_init(&reader->cache);
}

void reader_deinit(struct reader *reader)
{
	inliner_destroy(reader->inliner);
	line_cache_deinit(&reader->cache);
	buf_deinit(&reader->memo.lead);
}

bool reader_parse_plain_header(struct reader *reader, struct str line, struct header *header)
{
	if (!reader->plain_fields || !line.len || *line.ptr == '\t')
		return false;
	if (!header_parse_like(line, &reader->memo, header)) {
		if (!header_parse(line, reader->plain_fields, header) ||
		    !header_has_fields(header, reader->plain_fields) ||
		    header->sample.comm.len >= COMM_COLUMNS ||
		    str_starts_with(header->sample.comm, STR("#")) ||
		    str_starts_with(line, STR(UTF8_BOM)))
			return false;
		header_remember(&reader->memo, line, header);
	}
	header->sample.fields |= reader->plain_fields & SAMPLE_COMM;
	return !event_is_pseudo(header->sample.event) && header->sample.cpu >= 0;
}

static inline void add_cached(frame_list *frames, const struct cached_line *line)
{
	vec_reserve(frames, frames->count + line->frame_count);
	frames->items[frames->count++] = line->frames[0];
	for (size_t i = 1; i < line->frame_count; i++)
		frames->items[frames->count++] = line->frames[i];
}

static inline void add_position(frame_list *frames, const struct frame *source)
{
	vec_last(frames).position = source->position;
	vec_last(frames).flags |= source->flags;
}

/* Names the frame in text, and caches the result under key. */
static void add_parsed(struct reader *reader, struct str text, struct str key)
{
	frame_list *frames = &reader->sink->frames;
	struct raw_frame raw = frame_parse(text, reader->expect_modules);
	size_t first = frames->count;

	namer_add_frames(&reader->sink->namer, &raw, reader->in_jvm, frames);
	if (reader->inliner && frames->count == first + 1)
		inliner_note(reader->inliner, &raw, text, &vec_last(frames));
	line_cache_add(&reader->cache, key, reader->in_jvm, LINE_FRAMES, frames->items + first,
		       frames->count - first);
}

void reader_start_frames(struct reader *reader, const struct header *header, struct str below)
{
	reader->in_jvm = comm_is_jvm(header->sample.comm);
	reader->has_chain = false;
	reader->sink->frames.count = 0;
	if (!header->tail.len || is_exact_frame(next_filled_line(below)))
		return;

	struct str text = frame_in_tail(header->tail, event_is_tracepoint(header->sample.event));
	if (!text.len)
		return;

	const struct cached_line *line = line_cache_find(&reader->cache, text, reader->in_jvm);
	if (line)
		add_cached(&reader->sink->frames, line);
	else
		add_parsed(reader, text, text);
}

/* Where a chain follows, what looked like a frame in the header's tail was a data address. */
static inline void continue_chain(struct reader *reader)
{
	if (!reader->has_chain)
		reader->sink->frames.count = 0;
	reader->has_chain = true;
}

void reader_add_frame(struct reader *reader, struct str text, struct str whole)
{
	continue_chain(reader);
	add_parsed(reader, text, whole);
}

void reader_add_source(struct reader *reader, const struct source_line *source, struct str whole)
{
	struct frame frame = {
		.position = namer_position(&reader->sink->namer, source->position),
		.flags = source->inlined ? FRAME_INLINED : 0,
	};

	add_position(&reader->sink->frames, &frame);
	line_cache_add(&reader->cache, whole, reader->in_jvm, LINE_SOURCE, &frame, 1);
}

static bool add_new_line(struct reader *reader, struct str whole)
{
	struct str text = str_trim_right(str_take(whole, whole.len - 1));
	struct source_line source;

	if (is_exact_frame(text))
		reader_add_frame(reader, text, whole);
	else if (reader->sink->frames.count && is_exact_source_line(text) &&
		 source_line_parse(text, &source))
		reader_add_source(reader, &source, whole);
	else
		return false;
	return true;
}

size_t reader_take_chain(struct reader *reader, struct str *lines)
{
	frame_list *frames = &reader->sink->frames;
	struct str rest = *lines;
	size_t count = 0;

	for (; rest.len && *rest.ptr != '\n' && frames->count <= STACK_FRAMES_MAX; count++) {
		struct line_key key = line_cache_first_key(&reader->cache, rest);
		const struct cached_line *line =
			line_cache_search(&reader->cache, key, reader->in_jvm);

		if (!line) {
			if (!add_new_line(reader, str_take(rest, key.len)))
				break;
		} else if (line->kind == LINE_FRAMES) {
			continue_chain(reader);
			add_cached(frames, line);
		} else if (frames->count) {
			add_position(frames, line->frames);
		} else {
			break;
		}
		rest = str_skip(rest, key.len);
	}
	*lines = rest;
	return count;
}
