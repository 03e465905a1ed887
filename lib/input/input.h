/* Text input, line by line, however it was saved. It also keeps the account of unreadable lines. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/error.h"
#include "lib/base/utf8.h"
#include "lib/input/stream.h"

#define INPUT_LINE_MAX ((size_t)64 << 20)
/* A file that takes no more than this is no bomb, however well it packs. */
#define INPUT_HARMLESS_MEMORY ((size_t)64 << 20)

struct input {
	const char *name;
	uint64_t line_number; /* of the line last returned */
	/*
	 * The whole lines at hand, each ending in '\n'. A parser may take several at once, if it
	 * advances line_number to match.
	 */
	struct str lines;
	struct stream *stream;

	/* Private. */
	struct buf buffer;
	size_t lines_end;
	uint64_t size_read;
	bool strict, is_held, at_end, line_ends_known, lone_cr_ends_lines;
	uint64_t rejected_count;
	struct error first_rejection;
};

/* "-" is standard input. With strict, input_reject() fails instead of skipping. */
int input_open(struct input *in, const char *path, bool strict, struct error *err);
void input_close(struct input *in);

/* Whether it is known by now to have a megabyte or more. */
bool input_is_large(const struct input *in);

/*
 * Gives the start of the input, for telling formats apart: 16 KiB or more if there is that much,
 * so it may stop in mid-line. Call it before reading any line.
 */
int input_peek(struct input *in, struct str *head, struct error *err);

/*
 * Gives the whole input, up to 2 GiB, for a format that is not made of lines. Call it instead of
 * reading lines. The bytes last until input_close().
 */
int input_read_all(struct input *in, struct str *all, struct error *err);

/* Fails if that much memory is over factor times the size of the file as it is stored. */
int input_check_growth(const struct input *in, uint64_t memory, unsigned factor, struct error *err);

/* For a reader that keeps text: fails if that much memory shows the file to be a bomb. */
int input_check_held(const struct input *in, uint64_t memory, struct error *err);

/* For a reader whose memory grows with every line: has that check made on all that is read. */
static inline void input_hold(struct input *in)
{
	in->is_held = true;
}

/* Reads on until in->lines has grown by at least a line. Returns 1, or 0 at the end, or -1. */
int input_fill(struct input *in, struct error *err);

/*
 * Takes the first len bytes off in->lines without copying them: *memory is swapped for the buffer
 * that holds them and the lines after them. The caller advances line_number.
 */
struct str input_take(struct input *in, size_t len, struct buf *memory);

/* A part of a file, which one thread can read while others use the input. */
struct input_block {
	struct buf memory;
	off_t offset;
	size_t margin, len; /* in memory: the room before it, and its own size */
};

/* Where the next block starts, or -1 if only input_fill() can read this input. */
off_t input_block_offset(const struct input *in);

void input_read_block(const struct stream *stream, off_t offset, size_t size,
		      struct input_block *block);

/*
 * In place of input_fill(): adds the block's lines, and may swap its memory for the input's. False
 * if it is empty or does not come next, or the line limit is near; input_fill() can then go on.
 */
bool input_add_block(struct input *in, struct input_block *block);

/*
 * Gives the next line, without trailing blanks, line end or byte order mark. It is valid until the
 * next call. Returns 1, or 0 at the end, or -1.
 */
static inline int input_line(struct input *in, struct str *line, struct error *err)
{
	if (!in->lines.len) {
		int status = input_fill(in, err);

		if (status <= 0)
			return status;
	}
	*line = str_between(in->lines.ptr, rawmemchr(in->lines.ptr, '\n'));
	in->lines = str_skip(in->lines, line->len + 1);
	in->line_number++;
	/* On any line, because files that were joined with cat each bring their own. */
	str_cut_prefix(line, STR(UTF8_BOM));
	*line = str_trim_right(*line);
	return 1;
}

/* Puts "file:line: " before the message in err, and returns -1. */
int input_locate_error(const struct input *in, struct error *err);

/* Counts the current line as unreadable, for the reason given. Returns 0, or -1 if strict. */
int input_reject(struct input *in, struct str line, const char *reason, struct error *err);

/* Warns of the rejected lines, if any: shows the first and counts the rest. */
void input_warn_of_rejects(const struct input *in);

/* "file:line: reason: text" of the first rejected line, or NULL. */
const char *input_first_reject(const struct input *in);
