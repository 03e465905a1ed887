#include "record/import/perf/perf_stream.h"

#include "lib/base/cursor.h"
#include "lib/input/codec.h"
#include "record/perf/perf_format.h"
#include "record/perf/perf_record.h"

#define UNPACK_STEP STEP_SIZE(256 << 10)

void perf_stream_deinit(struct perf_stream *stream)
{
	if (stream->zstd)
		codec_zstd.destroy(stream->zstd);
	buf_deinit(&stream->unpacked);
}

static int check_size(const struct perf_stream *stream, struct perf_header header,
		      struct error *err)
{
	if (header.size >= PERF_HEADER_SIZE)
		return 0;
	return perf_stream_damaged(stream, err, "a record claims a size of %u bytes", header.size);
}

static int unpack(struct perf_stream *stream, struct error *err)
{
	buf_consume(&stream->unpacked, stream->taken);
	stream->taken = 0;

	char *room = buf_reserve(&stream->unpacked, UNPACK_STEP);
	struct codec_sink sink = { room, room + UNPACK_STEP };

	if (!stream->zstd)
		stream->zstd = codec_zstd.create(stream->packed);
	if (codec_zstd.decode(stream->zstd, &stream->packed, &sink, err) < 0)
		return perf_stream_damaged(stream, err,
					   "compressed records cannot be unpacked (%s)", err->text);
	stream->unpacked.len += sink.next - room;
	stream->may_unpack_more = stream->packed.len || sink.next == sink.end;
	return 0;
}

/* Returns 0 if the compressed records so far hold no further whole one. */
static int next_inner(struct perf_stream *stream, struct str *ret, struct error *err)
{
	for (;;) {
		struct str rest = str_skip(buf_str(&stream->unpacked), stream->taken);

		if (rest.len >= PERF_HEADER_SIZE) {
			struct perf_header header = perf_record_header(rest, stream->swap);

			if (header.size <= rest.len) {
				*ret = str_take(rest, header.size);
				stream->taken += header.size;
				return check_size(stream, header, err) < 0 ? -1 : 1;
			}
		}
		if (!stream->may_unpack_more)
			return 0;
		if (unpack(stream, err) < 0)
			return -1;
	}
}

static int next_outer(struct perf_stream *stream, struct str *ret, struct error *err)
{
	struct data_file *file = stream->file;

	if (stream->is_cut || file->offset >= stream->end)
		return 0;
	stream->record_offset = file->offset;
	if (data_file_peek(file, PERF_HEADER_SIZE, ret, err) < 0)
		return -1;
	if (ret->len < PERF_HEADER_SIZE) {
		stream->is_cut = ret->len || stream->end != UINT64_MAX;
		return 0;
	}

	struct perf_header header = perf_record_header(*ret, stream->swap);
	if (check_size(stream, header, err) < 0)
		return -1;
	if (header.size > stream->end - file->offset)
		return perf_stream_damaged(stream, err,
					   "a record runs past the end of the records");
	if (data_file_read(file, header.size, ret, err) < 0)
		return -1;
	stream->is_cut = ret->len < header.size;
	return !stream->is_cut;
}

/* Two kinds of record are followed by bytes that their size does not count. */
static int skip_payload(struct perf_stream *stream, uint64_t size, struct error *err)
{
	int status = data_file_skip(stream->file, size, err);

	stream->is_cut = status == 0;
	return status < 0 ? -1 : 0;
}

/* Deals with a record that only carries other bytes. Returns 1 for any other. */
static int open_wrapper(struct perf_stream *stream, struct str record, struct error *err)
{
	struct cursor body = { .rest = str_skip(record, PERF_HEADER_SIZE), .swap = stream->swap };

	switch (perf_record_header(record, stream->swap).type) {
	case RECORD_COMPRESSED:
		stream->packed = body.rest;
		return unpack(stream, err);
	case RECORD_COMPRESSED_PADDED:
		stream->packed = cursor_bytes(&body, cursor_u64(&body));
		if (body.failed)
			return perf_stream_damaged(
				stream, err, "compressed data runs past the end of its record");
		return unpack(stream, err);
	case RECORD_TRACING_DATA:
		return skip_payload(stream, cursor_u32(&body), err);
	case RECORD_AUXTRACE:
		stream->has_trace = true;
		return skip_payload(stream, cursor_u64(&body), err);
	default:
		return 1;
	}
}

int perf_stream_next(struct perf_stream *stream, struct str *ret, struct error *err)
{
	int status;

	while (!(status = next_inner(stream, ret, err))) {
		status = next_outer(stream, ret, err);
		if (status == 0)
			stream->is_cut |= stream->taken < stream->unpacked.len;
		if (status <= 0 || (status = open_wrapper(stream, *ret, err)))
			break;
	}
	return status;
}
