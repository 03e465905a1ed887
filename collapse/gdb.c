/* gdb's backtraces, from "thread apply all bt", "bt" and pstack, amid whatever else gdb says. */
#include "collapse/backtrace.h"
#include "lib/names/frame.h"

/* gdb wraps a long frame at this indentation, and gives "bt full" more. */
#define WRAP_INDENT 4

struct reader {
	struct input *in;
	struct sink *sink;
	struct sample sample;
	struct buf comm, plain_line;
	bool has_header;
	uint64_t last_number;
	struct buf frame; /* the last frame's text, until it is known to be whole */
	size_t frame_indent;
	bool follows_function;
	struct line_cache frames_seen;
};

/* Arguments are "()", "(...)" or "(name=". Any other parenthesis is part of a C++ name. */
static bool starts_arguments(struct str text)
{
	size_t len = 0;

	if (str_cut_prefix(&text, STR(")")))
		return !text.len || str_starts_with(text, STR(" at ")) ||
		       str_starts_with(text, STR(" from "));
	text = str_trim_left(text);
	while (len < text.len && !strchr(" (),=", text.ptr[len]))
		len++;
	return (len && len < text.len && text.ptr[len] == '=') ||
	       str_starts_with(text, STR("...)"));
}

static struct str function_of(struct str text)
{
	for (struct str rest = text; rest.len;) {
		const char *open = str_find(rest, STR(" ("));

		if (!open)
			break;
		rest = str_between(open + 2, str_end(text));
		if (starts_arguments(rest))
			return str_between(text.ptr, open);
	}
	return text;
}

/* What follows the last such word after the arguments, whose strings may hold any text. */
static struct str place_after(struct str text, struct str word)
{
	struct str place = STR("");

	for (const char *at; (at = str_find(text, word));)
		place = text = str_between(at + word.len, str_end(text));
	return str_find_char(place, '"') ? STR("") : place;
}

static void name_frame(struct sink *sink, struct str address, struct str text)
{
	struct raw_frame raw = { .address = address, .symbol = function_of(text) };

	text = str_skip(text, raw.symbol.len);
	raw.module = place_after(text, STR(") from "));
	if (str_equal(raw.symbol, STR("??")))
		raw.symbol = STR("");
	import_frame_at(sink, &raw, place_after(text, STR(") at ")), &sink->frames);
}

static void end_frame(struct reader *reader)
{
	frame_list *frames = &reader->sink->frames;
	struct str whole = buf_str(&reader->frame), text = whole;
	size_t first = frames->count;

	if (!text.len)
		return;

	struct str address = backtrace_cut_address(&text);
	bool is_function = !str_starts_with(text, STR("<")) || !str_ends_with(text, STR(">"));

	if (address.len)
		str_cut_prefix(&text, STR("in "));
	/* A caller with no address of its own has its callee inlined. */
	if (!address.len && is_function && reader->follows_function && frames->count)
		vec_last(frames).flags |= FRAME_INLINED;
	if (!import_recall(&reader->frames_seen, whole, 0, frames)) {
		name_frame(reader->sink, address, text);
		import_remember(&reader->frames_seen, whole, 0, frames, first);
	}
	reader->follows_function = is_function;
	reader->frame.len = 0;
}

static int end_stack(struct reader *reader, struct error *err)
{
	frame_list *frames = &reader->sink->frames;
	int status = 0;

	end_frame(reader);
	/* On attaching, and on loading a core, gdb shows the current frame alone. */
	if (frames->count > !reader->has_header)
		status = import_sample(reader->sink, &reader->sample, err);
	frames->count = 0;
	reader->sample = backtrace_sample();
	reader->has_header = reader->follows_function = false;
	return status < 0 ? input_locate_error(reader->in, err) : 0;
}

static bool is_header(struct str line)
{
	return str_cut_prefix(&line, STR("Thread ")) && line.len && is_digit(*line.ptr) &&
	       str_ends_with(line, STR("):"));
}

/* Thread 2 (Thread 0x7ffff7dcf6c0 (LWP 26360) "worker"): */
static void read_header(struct reader *reader, struct str line)
{
	struct sample *sample = &reader->sample;
	const char *open = str_find_char(line, '"'), *close = str_find_last_char(line, '"');

	if (open != close) {
		reader->comm.len = 0;
		buf_add(&reader->comm, str_between(open + 1, close));
		sample->comm = buf_str(&reader->comm);
		sample->fields |= SAMPLE_COMM;
		line = str_between(line.ptr, open);
	}
	if (backtrace_find_id(line, STR("(process "), &sample->pid)) {
		sample->tid = sample->pid;
		sample->fields |= SAMPLE_PID | SAMPLE_TID;
	}
	if (backtrace_find_id(line, STR("(LWP "), &sample->tid))
		sample->fields |= SAMPLE_TID;
	reader->has_header = true;
}

static int read_frame(struct reader *reader, struct str line, struct str text, uint64_t number,
		      struct error *err)
{
	end_frame(reader);
	if (reader->sink->frames.count && number == 0 && end_stack(reader, err) < 0)
		return -1;
	if (reader->sink->frames.count && number <= reader->last_number)
		return input_reject(reader->in, line, "this frame is out of order", err);
	if (reader->sink->frames.count > STACK_FRAMES_MAX)
		return end_stack(reader, err);
	reader->last_number = number;
	reader->frame_indent = (size_t)(str_trim_left(line).ptr - line.ptr);
	buf_add(&reader->frame, text);
	return 0;
}

/* Where the indentation is lost, the frame's unfinished text or the place must tell. */
static bool continues_frame(const struct reader *reader, struct str text, size_t indent)
{
	struct str frame = buf_str(&reader->frame);

	if (!frame.len || !text.len)
		return false;
	if (indent != reader->frame_indent)
		return indent == reader->frame_indent + WRAP_INDENT;
	if (str_starts_with(text, STR("(")) && starts_arguments(str_skip(text, 1)))
		return true;
	if (!str_ends_with(frame, STR(")")))
		return strchr(",(=", str_end(frame)[-1]) != NULL;
	return (str_starts_with(text, STR("at ")) || str_starts_with(text, STR("from "))) &&
	       !str_find(text, STR(" = "));
}

static int read_line(struct reader *reader, struct str line, struct error *err)
{
	line = backtrace_plain_line(line, &reader->plain_line);

	struct str text = str_trim_left(line);
	uint64_t number;

	/* With commands from a pipe, no newline follows the prompt. */
	while (str_cut_prefix(&text, STR("(gdb) ")))
		line = text;
	if (backtrace_cut_number(&text, &number))
		return read_frame(reader, line, text, number, err);
	if (backtrace_is_like_frame(text))
		return input_reject(reader->in, line, "cannot read this frame", err);
	if (continues_frame(reader, text, line.len - text.len)) {
		buf_add_char(&reader->frame, ' ');
		buf_add(&reader->frame, text);
		return input_check_held(reader->in, reader->frame.len, err);
	}
	if (text.len)
		end_frame(reader);
	if (is_header(text)) {
		if (end_stack(reader, err) < 0)
			return -1;
		read_header(reader, text);
	} else if (reader->sink->frames.count &&
		   (str_starts_with(text, STR("(More stack frames follow")) ||
		    str_starts_with(text, STR("Backtrace stopped:")))) {
		import_folded_frame(reader->sink, STR(MARKER_TRUNCATED), &reader->sink->frames);
		return end_stack(reader, err);
	}
	return 0;
}

static int read_gdb(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { .in = in, .sink = sink, .sample = backtrace_sample() };
	struct str line;
	int status;

	line_cache_init(&reader.frames_seen);
	while ((status = input_line(in, &line, err)) > 0 &&
	       (status = read_line(&reader, line, err)) == 0)
		;
	if (status == 0)
		status = end_stack(&reader, err);
	line_cache_deinit(&reader.frames_seen);
	buf_deinit(&reader.comm);
	buf_deinit(&reader.plain_line);
	buf_deinit(&reader.frame);
	return status;
}

const struct format format_gdb = { .name = "gdb backtraces",
				   .content = CONTENT_GDB,
				   .read = read_gdb };
