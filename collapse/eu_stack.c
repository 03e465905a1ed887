/* The output of elfutils' eu-stack, with any of its options. */
#include "collapse/backtrace.h"
#include "lib/names/frame.h"

struct reader {
	struct input *in;
	struct sink *sink;
	struct sample sample;
	bool in_thread; /* and not in a prompt, or the list of modules that -l prints */
	struct line_cache frames_seen;
};

static int end_stack(struct reader *reader, struct error *err)
{
	if (reader->sink->frames.count && import_sample(reader->sink, &reader->sample, err) < 0)
		return input_locate_error(reader->in, err);
	return 0;
}

/* " - libc.so.6", from -m. A template's argument may hold " - " too. */
static struct str cut_module(struct str *text)
{
	struct str module = STR("");
	struct str rest = *text;

	if (str_cut_prefix(&rest, STR("- "))) {
		*text = STR("");
		return rest;
	}
	for (const char *dash; (dash = str_find(rest, STR(" - ")));)
		module = rest = str_between(dash + 3, str_end(rest));
	if (!module.len || str_find_char(module, '>'))
		return STR("");
	*text = str_between(text->ptr, module.ptr - 3);
	return module;
}

/* 0x00007ffff7e0efb2 - 1 raise@@GLIBC_2.2.5 - libc.so.6 */
static bool name_frame(struct sink *sink, struct str text)
{
	struct raw_frame raw = { .address = backtrace_cut_address(&text) };

	if (!raw.address.len)
		return false;
	/* -a marks return addresses. */
	if (str_equal(text, STR("- 1")) || str_starts_with(text, STR("- 1 ")))
		text = str_trim_left(str_skip(text, 3));
	raw.module = cut_module(&text);

	const char *version = str_find_char(text, '@');
	raw.symbol = version && !str_ends_with(text, STR("@plt")) ? str_between(text.ptr, version)
								  : text;
	import_frame(sink, &raw, STR(""), 0, &sink->frames);
	return true;
}

static int read_frame(struct reader *reader, struct str line, struct str text, struct error *err)
{
	frame_list *frames = &reader->sink->frames;
	size_t first = frames->count;

	if (!import_recall(&reader->frames_seen, text, 0, frames)) {
		if (!name_frame(reader->sink, text))
			return input_reject(reader->in, line, "expected the frame's address", err);
		import_remember(&reader->frames_seen, text, 0, frames, first);
	}
	return frames->count > STACK_FRAMES_MAX ? end_stack(reader, err) : 0;
}

/* Under a frame, -b gives "[build-id]@0x1000+0x10" and -s "file:line:column". */
static bool read_detail(struct reader *reader, struct str text)
{
	struct str rest = text;
	struct str file = str_split(&rest, ':');
	struct str line = str_split(&rest, ':');

	if (str_all(line, is_digit) && !vec_last(&reader->sink->frames).position)
		vec_last(&reader->sink->frames).position =
			namer_position(&reader->sink->namer, str_between(file.ptr, str_end(line)));
	return str_all(line, is_digit) || (*text.ptr == '[' && str_find(text, STR("]@0x")));
}

static int read_heading(struct reader *reader, struct str text, struct error *err)
{
	struct sample *sample = &reader->sample;

	if (end_stack(reader, err) < 0)
		return -1;
	sample->fields &= ~SAMPLE_TID;
	reader->in_thread = !str_ends_with(text, STR("memory map"));
	if (backtrace_find_id(text, STR("TID"), &sample->tid))
		sample->fields |= SAMPLE_TID;
	else if (backtrace_find_id(text, STR("PID"), &sample->pid))
		sample->fields |= SAMPLE_PID;
	return 0;
}

static int read_line(struct reader *reader, struct str line, struct error *err)
{
	frame_list *frames = &reader->sink->frames;
	struct str text = str_trim_left(line);
	uint64_t number;

	if (backtrace_cut_number(&text, &number)) {
		reader->in_thread = true;
		return number == 0 && end_stack(reader, err) < 0
			       ? -1
			       : read_frame(reader, line, text, err);
	}
	if (backtrace_is_like_frame(text))
		return input_reject(reader->in, line, "cannot read this frame", err);
	if (str_starts_with(text, STR("TID ")) || str_starts_with(text, STR("PID ")))
		return read_heading(reader, text, err);
	if (!text.len || text.ptr[0] == '#' || !reader->in_thread)
		return 0;
	/* Its messages, if standard error is here too, tell why a stack ends early. */
	if (str_find(text, STR("eu-stack: "))) {
		if (frames->count && str_find(text, STR("tid ")))
			import_folded_frame(reader->sink, STR(MARKER_TRUNCATED), frames);
		return end_stack(reader, err);
	}
	if (frames->count && (read_detail(reader, text) || text.len < line.len))
		return 0;
	return input_reject(reader->in, line, "expected a thread or a frame", err);
}

static int read_eu_stack(struct input *in, struct sink *sink, struct error *err)
{
	struct reader reader = { .in = in, .sink = sink, .sample = backtrace_sample() };
	struct buf plain_line = { 0 };
	struct str line;
	int status;

	line_cache_init(&reader.frames_seen);
	while ((status = input_line(in, &line, err)) > 0 &&
	       (status = read_line(&reader, backtrace_plain_line(line, &plain_line), err)) == 0)
		;
	line_cache_deinit(&reader.frames_seen);
	buf_deinit(&plain_line);
	return status < 0 ? -1 : end_stack(&reader, err);
}

const struct format format_eu_stack = { .name = "eu-stack backtraces",
					.content = CONTENT_EU_STACK,
					.read = read_eu_stack };
