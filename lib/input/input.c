#include "lib/input/input.h"

#include <inttypes.h>

#include "lib/base/diag.h"

/* Small enough that a parser finds the bytes still in the CPU's cache. */
#define READ_SIZE STEP_SIZE(128 << 10)
#define PEEK_SIZE STEP_SIZE(16 << 10)
/* Room before a block for what is left of the last, so that the block need not be copied. */
#define BLOCK_MARGIN STEP_SIZE(32 << 10)
/*
 * AMD's Zen 3 copies five times slower to an address that lies 1 to 31 bytes further into its page
 * than the source does. A large block from malloc() starts 16 bytes into one.
 */
#define COPY_ALIGNMENT 64
#define LARGE_INPUT_SIZE (1 << 20)
#define WHOLE_SIZE_MAX ((size_t)2 << 30)
/* Profiles pack to about a twentieth. */
#define HELD_GROWTH_MAX 256

int input_open(struct input *in, const char *path, bool strict, struct error *err)
{
	*in = (struct input){ .strict = strict, .lines = STR("") };
	if (stream_open(path, STREAM_TEXT, &in->stream, err) < 0)
		return -1;
	in->name = stream_name(in->stream);
	return 0;
}

void input_close(struct input *in)
{
	stream_close(in->stream);
	buf_deinit(&in->buffer);
	in->stream = NULL;
}

bool input_is_large(const struct input *in)
{
	return in->size_read >= LARGE_INPUT_SIZE ||
	       stream_stored_size(in->stream) >= LARGE_INPUT_SIZE;
}

static int read_more(struct input *in, struct error *err)
{
	ssize_t got = stream_read(in->stream, buf_reserve(&in->buffer, READ_SIZE), READ_SIZE, err);

	if (got < 0)
		return -1;
	in->buffer.len += got;
	in->size_read += got;
	in->at_end = got == 0;
	return in->is_held ? input_check_held(in, in->size_read, err) : 0;
}

int input_peek(struct input *in, struct str *head, struct error *err)
{
	while (in->buffer.len < PEEK_SIZE && !in->at_end) {
		if (read_more(in, err) < 0)
			return -1;
	}
	*head = buf_str(&in->buffer);
	str_cut_prefix(head, STR(UTF8_BOM));
	return 0;
}

int input_check_growth(const struct input *in, uint64_t memory, unsigned factor, struct error *err)
{
	if (memory / factor <= stream_stored_size(in->stream))
		return 0;
	return error_set(
		err,
		"%s: this would take over %u times its packed size in memory, as a compression bomb does; if you trust it, unpack it first",
		in->name, factor);
}

int input_check_held(const struct input *in, uint64_t memory, struct error *err)
{
	return memory > INPUT_HARMLESS_MEMORY ? input_check_growth(in, memory, HELD_GROWTH_MAX, err)
					      : 0;
}

int input_read_all(struct input *in, struct str *all, struct error *err)
{
	input_hold(in);
	while (!in->at_end) {
		if (read_more(in, err) < 0)
			return -1;
		if (in->buffer.len > WHOLE_SIZE_MAX)
			return error_set(err, "%s: a profile in this format may have at most 2 GiB",
					 in->name);
	}
	return input_peek(in, all, err);
}

/*
 * A name may hold a CR, so a lone one ends a line only in text that has no LF: none up to its end,
 * or none in a whole read after the first CR.
 */
static void settle_line_ends(struct input *in, struct str fresh)
{
	if (str_find_char(fresh, '\n')) {
		in->line_ends_known = true;
	} else if (in->at_end || str_find_char(fresh, '\r')) {
		in->line_ends_known = in->at_end || in->buffer.len >= READ_SIZE;
		in->lone_cr_ends_lines = in->line_ends_known;
	}
}

/* The end of the last whole line in the buffer, given that none ends before `from`; 0 if none. */
static size_t find_lines_end(struct input *in, size_t from)
{
	if (!in->line_ends_known) {
		settle_line_ends(in, str_skip(buf_str(&in->buffer), from));
		if (in->lone_cr_ends_lines)
			from = 0;
	}
	for (size_t i = from; in->lone_cr_ends_lines && i < in->buffer.len; i++) {
		if (in->buffer.data[i] == '\r')
			in->buffer.data[i] = '\n';
	}

	const char *newline = str_find_last_char(str_skip(buf_str(&in->buffer), from), '\n');
	return newline ? (size_t)(newline + 1 - in->buffer.data) : 0;
}

/* Only the first new line can be long: any later one lies within a single read. */
static int check_line_length(struct input *in, size_t start, struct error *err)
{
	struct str rest = str_skip(buf_str(&in->buffer), start);

	if (rest.len <= INPUT_LINE_MAX)
		return 0;

	struct str line = str_split(&rest, '\n');
	str_cut_prefix(&line, STR(UTF8_BOM));
	str_cut_suffix(&line, STR("\r"));
	if (line.len <= INPUT_LINE_MAX)
		return 0;

	uint64_t number = in->line_number + 1;
	for (size_t i = 0; i < start; i++)
		number += in->buffer.data[i] == '\n';
	return error_set(err,
			 "%s:%" PRIu64
			 ": the line is longer than the limit of 64 MiB; is this a text profile?",
			 in->name, number);
}

/* Reads until a line ends after the first `kept` bytes, and moves lines_end past the last such. */
static int read_whole_lines(struct input *in, size_t kept, struct error *err)
{
	size_t scanned = kept;
	size_t end;

	for (;;) {
		end = find_lines_end(in, scanned);
		if (check_line_length(in, kept, err) < 0)
			return -1;
		if (end || in->at_end)
			break;
		scanned = in->buffer.len;
		if (read_more(in, err) < 0)
			return -1;
	}
	if (!end) {
		if (in->buffer.len > kept)
			buf_add_char(&in->buffer, '\n');
		end = in->buffer.len;
	}
	in->lines_end = end;
	return end > kept;
}

int input_fill(struct input *in, struct error *err)
{
	size_t kept = in->lines.len;

	buf_consume(&in->buffer, in->lines_end - kept);
	in->lines_end = kept;

	int status = read_whole_lines(in, kept, err);
	/* After a failure too, because the buffer has moved. */
	in->lines = str_take(buf_str(&in->buffer), in->lines_end);
	return status;
}

struct str input_take(struct input *in, size_t len, struct buf *memory)
{
	struct str taken = str_take(in->lines, len);
	struct buf full = in->buffer;

	in->buffer = *memory;
	in->buffer.len = 0;
	buf_add(&in->buffer, str_between(str_end(taken), str_end(buf_str(&full))));
	in->lines_end = in->lines.len - len;
	in->lines = str_take(buf_str(&in->buffer), in->lines_end);
	*memory = full;
	return taken;
}

off_t input_block_offset(const struct input *in)
{
	return in->line_ends_known && !in->lone_cr_ends_lines && !in->at_end
		       ? stream_tell(in->stream)
		       : -1;
}

void input_read_block(const struct stream *stream, off_t offset, size_t size,
		      struct input_block *block)
{
	block->memory.len = 0;

	char *data = buf_reserve(&block->memory, BLOCK_MARGIN + COPY_ALIGNMENT + size);
	block->margin = BLOCK_MARGIN + ((uintptr_t)offset - (uintptr_t)data) % COPY_ALIGNMENT;
	block->offset = offset;
	block->len = stream_read_at(stream, data + block->margin, size, offset);
}

bool input_add_block(struct input *in, struct input_block *block)
{
	size_t start = in->lines_end - in->lines.len;
	struct str left = str_skip(buf_str(&in->buffer), start);
	struct buf memory = block->memory;

	if (!block->len || left.len + block->len > INPUT_LINE_MAX ||
	    !stream_skip(in->stream, block->offset, block->len))
		return false;
	if (left.len > block->margin) {
		buf_add(&in->buffer, (struct str){ memory.data + block->margin, block->len });
	} else {
		start = block->margin - left.len;
		memcpy(memory.data + start, left.ptr, left.len);
		memory.len = block->margin + block->len;
		block->memory = in->buffer;
		in->buffer = memory;
	}

	size_t end = find_lines_end(in, start);
	in->lines_end = end ? end : start;
	in->lines = (struct str){ in->buffer.data + start, in->lines_end - start };
	return true;
}

int input_locate_error(const struct input *in, struct error *err)
{
	return error_set(err, "%s:%" PRIu64 ": %s", in->name, in->line_number, err->text);
}

int input_reject(struct input *in, struct str line, const char *reason, struct error *err)
{
	if (in->rejected_count++ == 0) {
		line = str_trim(line);
		if (str_find_char(line, '\0'))
			reason = "NUL bytes, as in binary data or UTF-16 with no byte order mark";
		/* Both ends of a long line: the start tells which it is, the end what is wrong. */
		if (line.len > 100)
			error_format(&in->first_rejection, "%s: \"%.50s...%.40s\"", reason,
				     line.ptr, str_end(line) - 40);
		else
			error_format(&in->first_rejection, "%s: \"%.*s\"", reason, (int)line.len,
				     line.ptr);
		input_locate_error(in, &in->first_rejection);
	}
	return in->strict ? error_set(err, "%s; fix the line, or leave out --strict to skip it",
				      in->first_rejection.text)
			  : 0;
}

void input_warn_of_rejects(const struct input *in)
{
	if (in->rejected_count == 1)
		diag_warn("%s; skipped this line", in->first_rejection.text);
	else if (in->rejected_count)
		diag_warn("%s; skipped this line and %" PRIu64 " more", in->first_rejection.text,
			  in->rejected_count - 1);
}

const char *input_first_reject(const struct input *in)
{
	return in->rejected_count ? in->first_rejection.text : NULL;
}
