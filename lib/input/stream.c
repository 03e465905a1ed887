#include "lib/input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/buf.h"
#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/input/codec.h"
#include "lib/io/fd.h"

#define CHUNK_SIZE STEP_SIZE(64 << 10)
#define PROGRESS_DELAY_NS NS_PER_S
#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)
/* A pipe that brings less than this is waiting for its writer, which is no work of ours. */
#define PROGRESS_MIN_PIPE_BYTES (16 << 20)

/* The file is the bottom layer. Each codec is a layer that reads from the one below it. */
struct layer {
	const struct codec *codec;
	void *state;
	bool may_end;
	/* Output of this layer that was looked at but not yet taken. */
	struct buf ahead;
	size_t ahead_taken;
};

struct stream {
	const char *name;
	int fd;
	bool at_end_of_file;
	struct layer layers[3];
	int top;
	uint64_t file_size, bytes_read;
	uint64_t next_progress_ns; /* 0 if hidden */
};

static void show_progress(struct stream *stream)
{
	uint64_t now = stream->next_progress_ns ? monotonic_ns() : 0;

	if (now <= stream->next_progress_ns)
		return;
	stream->next_progress_ns = now + PROGRESS_INTERVAL_NS;
	if (stream->file_size >= stream->bytes_read && stream->file_size)
		diag_progress("reading, %" PRIu64 "%%",
			      stream->bytes_read * 100 / stream->file_size);
	else if (stream->bytes_read >= PROGRESS_MIN_PIPE_BYTES)
		diag_progress("reading, %" PRIu64 " MB", stream->bytes_read / 1000000);
}

static ssize_t read_file(struct stream *stream, char *data, size_t size, struct error *err)
{
	/* A terminal gives its end of file only once. */
	ssize_t got = stream->at_end_of_file ? 0 : fd_read(stream->fd, data, size);

	if (got < 0)
		return error_set(err, "%s: cannot read: %s", stream->name, strerror(errno));
	stream->at_end_of_file = got == 0;
	stream->bytes_read += got;
	show_progress(stream);
	return got;
}

static struct str ahead(const struct layer *layer)
{
	return str_skip(buf_str(&layer->ahead), layer->ahead_taken);
}

static ssize_t produce(struct stream *stream, int level, char *data, size_t size,
		       struct error *err);

static ssize_t read_ahead(struct stream *stream, int level, struct error *err)
{
	struct layer *layer = &stream->layers[level];

	buf_consume(&layer->ahead, layer->ahead_taken);
	layer->ahead_taken = 0;

	ssize_t got =
		produce(stream, level, buf_reserve(&layer->ahead, CHUNK_SIZE), CHUNK_SIZE, err);
	if (got > 0)
		layer->ahead.len += got;
	return got;
}

static ssize_t produce(struct stream *stream, int level, char *data, size_t size, struct error *err)
{
	if (level == 0)
		return read_file(stream, data, size, err);

	struct layer *layer = &stream->layers[level];
	struct layer *below = layer - 1;

	for (;;) {
		struct str source = ahead(below);
		struct str rest = source;
		struct codec_sink sink = { data, data + size };
		int status = layer->codec->decode(layer->state, &rest, &sink, err);

		if (status < 0)
			return error_set(
				err, "%s: the %s data is damaged (%s); copy or make the file again",
				stream->name, layer->codec->name, err->text);
		below->ahead_taken += source.len - rest.len;
		if (sink.next > data || rest.len < source.len)
			layer->may_end = status;
		if (sink.next > data)
			return sink.next - data;
		if (rest.len < source.len)
			continue;

		ssize_t got = read_ahead(stream, level - 1, err);
		if (got == 0 && (rest.len || !layer->may_end))
			return error_set(
				err, "%s: the %s data is cut short; copy or make the file again",
				stream->name, layer->codec->name);
		if (got <= 0)
			return got;
	}
}

/* Puts a layer for the codec on top, if the data is in its encoding. Returns 1 if it did. */
static int try_codec(struct stream *stream, const struct codec *codec, struct error *err)
{
	struct layer *top = &stream->layers[stream->top];
	ssize_t got = 1;

	/* A short line is plain text, and whoever wrote it may be waiting for an answer. */
	while (got > 0 && top->ahead.len < CODEC_MAGIC_LEN && !str_ends_with(ahead(top), STR("\n")))
		got = read_ahead(stream, stream->top, err);
	if (got < 0)
		return -1;
	if (!codec->detect(ahead(top)))
		return 0;

	void *state = codec->create(ahead(top));
	if (!state)
		return error_set(
			err,
			"%s: cannot decode %s: out of memory, or the system has no converter for it",
			stream->name, codec->name);
	stream->layers[++stream->top] = (struct layer){ .codec = codec, .state = state };
	return 1;
}

static int open_file(struct stream *stream, const char *path, struct error *err)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct stat st;

	stream->name = is_stdin ? "stdin" : path;
	stream->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
			      : open(path, O_RDONLY | O_CLOEXEC);
	if (stream->fd < 0 || fstat(stream->fd, &st) < 0)
		return error_set(err, "%s: cannot open: %s", stream->name, strerror(errno));
	if (S_ISDIR(st.st_mode))
		return error_set(
			err,
			"%s: this is a directory; name a file, or read an OProfile session with prec -i",
			stream->name);
	if (S_ISREG(st.st_mode))
		stream->file_size = st.st_size;
	else if (isatty(stream->fd))
		diag_warn(
			"reading from the terminal; end with Ctrl-D, or name a file (see --help)");
	fd_widen_pipe(stream->fd);
	stream->next_progress_ns = monotonic_ns() + PROGRESS_DELAY_NS;
	return 0;
}

int stream_open(const char *path, enum stream_content content, struct stream **ret,
		struct error *err)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	int status = open_file(stream, path, err);

	if (status == 0)
		status = try_codec(stream, &codec_gzip, err);
	if (status == 0)
		status = try_codec(stream, &codec_zstd, err);
	if (status >= 0 && content == STREAM_TEXT)
		status = try_codec(stream, &codec_utf16, err);
	if (status < 0) {
		stream_close(stream);
		return -1;
	}
	*ret = stream;
	return 0;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	diag_clear_progress();
	for (int level = 0; level <= stream->top; level++) {
		struct layer *layer = &stream->layers[level];

		if (layer->codec)
			layer->codec->destroy(layer->state);
		buf_deinit(&layer->ahead);
	}
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream);
}

const char *stream_name(const struct stream *stream)
{
	return stream->name;
}

uint64_t stream_stored_size(const struct stream *stream)
{
	return stream->file_size ? stream->file_size : stream->bytes_read;
}

ssize_t stream_read(struct stream *stream, char *data, size_t size, struct error *err)
{
	struct layer *top = &stream->layers[stream->top];
	struct str ready = ahead(top);

	if (!ready.len)
		return produce(stream, stream->top, data, size, err);
	if (size > ready.len)
		size = ready.len;
	memcpy(data, ready.ptr, size);
	top->ahead_taken += size;
	return (ssize_t)size;
}

void stream_hide_progress(struct stream *stream)
{
	stream->next_progress_ns = 0;
}

int stream_dup_plain_file(const struct stream *stream, uint64_t *start)
{
	off_t position =
		stream->file_size && stream->top == 0 ? lseek(stream->fd, 0, SEEK_CUR) : -1;

	if (position < 0)
		return -1;
	*start = (uint64_t)position - stream->bytes_read;
	return fcntl(stream->fd, F_DUPFD_CLOEXEC, 3);
}

void stream_show_position(struct stream *stream, uint64_t position)
{
	stream->bytes_read = position;
	show_progress(stream);
}

off_t stream_tell(const struct stream *stream)
{
	if (!stream->file_size || stream->top || ahead(stream->layers).len)
		return -1;
	return lseek(stream->fd, 0, SEEK_CUR);
}

size_t stream_read_at(const struct stream *stream, char *data, size_t size, off_t offset)
{
	ssize_t got = pread(stream->fd, data, size, offset);

	return got < 0 ? 0 : (size_t)got;
}

bool stream_skip(struct stream *stream, off_t offset, size_t len)
{
	if (stream_tell(stream) != offset || lseek(stream->fd, (off_t)len, SEEK_CUR) < 0)
		return false;
	stream_show_position(stream, stream->bytes_read + len);
	return true;
}

void stream_end_early(const struct stream *stream)
{
	int cause = errno;
	int empty = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (empty >= 0) {
		dup3(empty, stream->fd, O_CLOEXEC);
		close(empty);
	}
	errno = cause;
}
