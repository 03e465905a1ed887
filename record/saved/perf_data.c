/* perf.data, as a file or as a pipe: splits it into records, and sees to perf's own kinds. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "lib/codec.h"
#include "lib/cursor.h"
#include "lib/diag.h"
#include "lib/fd.h"
#include "record/saved/perf_events.h"
#include "record/saved/perf_header.h"
#include "record/saved/source.h"

#define UNPACK_STEP STEP_SIZE(256 << 10)

struct reader {
	struct data_file *file;
	struct session *session;
	struct perf_info info;
	struct perf_extent extent;
	struct perf_order order;
	struct perf_events events;
	struct perf_notes notes;
	uint64_t record_offset;
	/* All compressed records are one zstd stream, and a record inside may span two of them. */
	void *zstd;
	struct buf unpacked;
	uint64_t samples_of_no_event;
	bool is_cut, has_trace;
};

static int add_kernel_record(struct reader *reader, uint32_t type, struct str record,
			     struct error *err)
{
	struct perf_info *info = &reader->info;

	if (!info->attrs.count)
		return data_file_damaged(reader->file, reader->record_offset, err,
					 "a record comes before any event is described");

	/* perf sees to it that all events keep their id in the same place. */
	const struct perf_attr *attr =
		info->attrs.count > 1
			? perf_info_attr_of_id(info,
					       perf_record_id(&info->attrs.items[0].layout, record))
			: info->attrs.items;
	if (!attr && type == PERF_RECORD_SAMPLE) {
		reader->samples_of_no_event++;
		return 0;
	}
	if (!attr)
		attr = info->attrs.items;

	struct held_record held = {
		.time_ns = perf_record_time(&attr->layout, record),
		.file_offset = reader->record_offset,
		.attr = (uint32_t)(attr - info->attrs.items),
		.bytes = record,
	};
	if (reader->notes.is_own)
		return perf_events_handle(&reader->events, &held, err);
	return perf_order_add(&reader->order, held, err);
}

static bool add_attr(struct perf_info *info, struct cursor *body)
{
	struct cursor peek = *body;

	cursor_u32(&peek);

	struct str attr = cursor_bytes(body, cursor_u32(&peek));
	if (peek.failed || body->failed)
		return false;
	perf_info_add_attr(info, attr, body->rest);
	return true;
}

/* Any record but a compressed one. */
static int add_record(struct reader *reader, uint32_t type, struct str record, struct error *err)
{
	struct cursor body = { .rest = str_skip(record, PERF_HEADER_SIZE),
			       .swap = reader->info.swap };
	bool is_sound = true;

	if (type < RECORD_ATTR)
		return add_kernel_record(reader, type, record, err);
	if (type == RECORD_FINISHED_ROUND)
		return perf_order_end_round(&reader->order, err);
	if (type == RECORD_EVENT_TYPE)
		return perf_notes_add(&reader->notes, body, err);
	if (type == RECORD_ATTR) {
		is_sound = add_attr(&reader->info, &body);
	} else if (type == RECORD_BUILD_ID) {
		is_sound = perf_info_add_build_ids(&reader->info, record);
	} else if (type == RECORD_EVENT_UPDATE) {
		perf_info_update_event(&reader->info, body.rest);
	} else if (type == RECORD_FEATURE) {
		uint64_t feature = cursor_u64(&body);

		is_sound = perf_info_add_feature(&reader->info, feature, body.rest);
	}
	if (!is_sound)
		return data_file_damaged(reader->file, reader->record_offset, err,
					 "a record of type %" PRIu32 " does not fit its %zu bytes",
					 type, record.len);
	return 0;
}

static int check_size(const struct reader *reader, struct perf_header header, struct error *err)
{
	if (header.size >= PERF_HEADER_SIZE)
		return 0;
	return data_file_damaged(reader->file, reader->record_offset, err,
				 "a record claims a size of %u bytes", header.size);
}

static int add_unpacked_records(struct reader *reader, struct error *err)
{
	struct str rest = buf_str(&reader->unpacked);

	while (rest.len >= PERF_HEADER_SIZE) {
		struct perf_header header = perf_record_header(rest, reader->info.swap);

		if (header.size > rest.len)
			break;
		if (check_size(reader, header, err) < 0 ||
		    add_record(reader, header.type, str_take(rest, header.size), err) < 0)
			return -1;
		rest = str_skip(rest, header.size);
	}
	buf_consume(&reader->unpacked, reader->unpacked.len - rest.len);
	return 0;
}

static int add_compressed(struct reader *reader, struct str packed, struct error *err)
{
	struct codec_sink sink;

	if (!reader->zstd)
		reader->zstd = codec_zstd.create(packed);
	do {
		char *room = buf_reserve(&reader->unpacked, UNPACK_STEP);

		sink = (struct codec_sink){ room, room + UNPACK_STEP };
		if (codec_zstd.decode(reader->zstd, &packed, &sink, err) < 0)
			return data_file_damaged(reader->file, reader->record_offset, err,
						 "compressed records cannot be unpacked (%s)",
						 err->text);
		reader->unpacked.len += sink.next - room;
		if (add_unpacked_records(reader, err) < 0)
			return -1;
	} while ((packed.len || sink.next == sink.end) && session_wants_more(reader->session));
	return 0;
}

/* Two kinds of record are followed by bytes that their size does not count. */
static int skip_payload(struct reader *reader, uint64_t size, struct error *err)
{
	int status = data_file_skip(reader->file, size, err);

	reader->is_cut = status == 0;
	return status < 0 ? -1 : 0;
}

static int add_outer_record(struct reader *reader, uint32_t type, struct str record,
			    struct error *err)
{
	struct cursor body = { .rest = str_skip(record, PERF_HEADER_SIZE),
			       .swap = reader->info.swap };
	struct str packed;

	switch (type) {
	case RECORD_COMPRESSED:
		return add_compressed(reader, body.rest, err);
	case RECORD_COMPRESSED_PADDED:
		packed = cursor_bytes(&body, cursor_u64(&body));
		if (body.failed)
			return data_file_damaged(reader->file, reader->record_offset, err,
						 "compressed data runs past the end of its record");
		return add_compressed(reader, packed, err);
	case RECORD_TRACING_DATA:
		return skip_payload(reader, cursor_u32(&body), err);
	case RECORD_AUXTRACE:
		reader->has_trace = true;
		return skip_payload(reader, cursor_u64(&body), err);
	default:
		return add_record(reader, type, record, err);
	}
}

static int read_records(struct reader *reader, struct error *err)
{
	struct data_file *file = reader->file;
	struct str record;

	while (file->offset < reader->extent.end && !reader->is_cut &&
	       session_wants_more(reader->session)) {
		reader->record_offset = file->offset;
		if (data_file_peek(file, PERF_HEADER_SIZE, &record, err) < 0)
			return -1;
		if (record.len < PERF_HEADER_SIZE) {
			reader->is_cut = record.len || reader->extent.end != UINT64_MAX;
			break;
		}

		struct perf_header header = perf_record_header(record, reader->info.swap);
		if (check_size(reader, header, err) < 0)
			return -1;
		if (header.size > reader->extent.end - file->offset)
			return data_file_damaged(file, file->offset, err,
						 "a record runs past the end of the records");
		if (data_file_read(file, header.size, &record, err) < 0)
			return -1;
		reader->is_cut = record.len < header.size;
		if (!reader->is_cut && add_outer_record(reader, header.type, record, err) < 0)
			return -1;
	}
	return 0;
}

static void warn_of_gaps(const struct reader *reader)
{
	const char *name = reader->file->name;

	if (reader->notes.is_own && !reader->notes.is_whole)
		diag_warn("%s: the recording is cut short; using the samples that it has", name);
	else if (reader->extent.was_killed)
		diag_warn(
			"%s: perf was killed before it finished this file; using the samples that it wrote, with no build ids to check binaries by",
			name);
	else if (reader->is_cut || reader->unpacked.len)
		diag_warn("%s: offset %#" PRIx64
			  ": the file is cut short; using the samples before that",
			  name, reader->record_offset);
	else if (reader->extent.lacks_features)
		diag_warn(
			"%s: the file is cut short after its last sample; names of events and build ids may be missing",
			name);
	if (reader->samples_of_no_event)
		diag_warn("%s: skipped %" PRIu64
			  " samples of events that the file does not describe",
			  name, reader->samples_of_no_event);
	if (reader->has_trace)
		diag_warn(
			"%s: hardware traces are not decoded; perf inject --itrace turns them into samples",
			name);
}

static int read_file(struct data_file *file, struct saved_input *input, struct error *err)
{
	struct reader reader = { .file = file,
				 .session = input->session,
				 .info.origin = input->origin };
	struct error later;

	reader.notes = (struct perf_notes){ .input = input, .file = file, .info = &reader.info };
	reader.events = (struct perf_events){ .file = file,
					      .notes = &reader.notes,
					      .info = &reader.info,
					      .session = input->session };
	reader.order =
		(struct perf_order){ .handle = perf_events_handle, .context = &reader.events };
	perf_events_start(&reader.events);

	int status = perf_header_read(file, &reader.info, &reader.extent, err);
	if (status == 0)
		status = read_records(&reader, err);
	/* What came before any damage is still good. */
	if (perf_order_finish(&reader.order, status < 0 ? &later : err) < 0)
		status = -1;
	if (status == 0 && session_wants_more(input->session))
		warn_of_gaps(&reader);

	perf_events_finish(&reader.events);
	perf_notes_deinit(&reader.notes);
	perf_order_deinit(&reader.order);
	perf_info_deinit(&reader.info);
	if (reader.zstd)
		codec_zstd.destroy(reader.zstd);
	buf_deinit(&reader.unpacked);
	return status;
}

/* With --kcore or --threads, perf.data is a directory with the file inside. The caller frees it. */
static char *inner_path(const struct saved_input *input)
{
	return xasprintf("%s/data", input->path);
}

static bool claims(const struct saved_input *input)
{
	if (!input->is_directory)
		return perf_header_has_magic(input->head);

	char *path = inner_path(input);
	int fd = open_regular_file(path);
	char magic[sizeof(uint64_t)];
	bool found = fd >= 0 && fd_read(fd, magic, sizeof(magic)) == sizeof(magic) &&
		     perf_header_has_magic((struct str){ magic, sizeof(magic) });

	if (fd >= 0)
		close(fd);
	free(path);
	return found;
}

static int read_perf_data(struct saved_input *input, struct error *err)
{
	if (!input->is_directory)
		return read_file(&input->file, input, err);

	char *path = inner_path(input);
	struct data_file file;
	int status = data_file_open(&file, path, err);

	if (status == 0) {
		status = read_file(&file, input, err);
		data_file_close(&file);
	}
	free(path);
	return status;
}

const struct source source_perf_data = { .name = "perf.data",
					 .claims = claims,
					 .read = read_perf_data };
