/* The bytes of a file or of standard input, with gzip and zstd undone. */
#pragma once

#include <sys/types.h>

#include "lib/base/error.h"
#include "lib/base/str.h"

enum stream_content {
	STREAM_BYTES,
	STREAM_TEXT, /* UTF-16 becomes UTF-8 too */
};

struct stream;

/* "-" is standard input. The path must outlive the stream. */
int stream_open(const char *path, enum stream_content content, struct stream **ret,
		struct error *err);
void stream_close(struct stream *stream);

/* The path, or "stdin". */
const char *stream_name(const struct stream *stream);

/* Of the file, before any decoding. Of a pipe, as much as has come. */
uint64_t stream_stored_size(const struct stream *stream);

/*
 * Reads what is at hand, up to size bytes, which is at least 4. Returns 0 at the end. A cut or
 * damaged compressed stream is an error.
 */
ssize_t stream_read(struct stream *stream, char *data, size_t size, struct error *err);

/* Long reads show progress on a terminal, unless this is called. */
void stream_hide_progress(struct stream *stream);

/*
 * For reading out of order: a new descriptor for the stream's file, with the offset at which the
 * stream began, if that is a regular file and needs no decoding. Otherwise -1.
 */
int stream_dup_plain_file(const struct stream *stream, uint64_t *start);

/* Shows the progress of a reader that uses such a descriptor. */
void stream_show_position(struct stream *stream, uint64_t position);

/*
 * For reading a regular file that needs no decoding on several threads. stream_tell() gives the
 * offset of the next byte, or -1 for any other stream. Any thread may call stream_read_at() at any
 * time; it returns 0 for a failure too, which stream_read() will meet again and report.
 */
off_t stream_tell(const struct stream *stream);
size_t stream_read_at(const struct stream *stream, char *data, size_t size, off_t offset);

/* Moves from that offset past bytes that were read so. False if the stream is somewhere else. */
bool stream_skip(struct stream *stream, off_t offset, size_t len);

/* Makes the stream end at what has been read so far. A signal handler may call it. */
void stream_end_early(const struct stream *stream);
