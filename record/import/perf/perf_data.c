/* perf.data, as a file, a pipe or a directory: reads its records, and sees to perf's own kinds. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "lib/io/fd.h"
#include "lib/profile/meta.h"
#include "record/import/perf/perf_events.h"
#include "record/import/perf/perf_header.h"
#include "record/import/perf/perf_stream.h"
#include "record/import/source.h"

/* With several files: how much is read of one at a time. */
#define TURN_SIZE STEP_SIZE(64 << 10)

/* One file of the recording. */
struct part {
	struct perf_stream stream;
	uint64_t latest_ns;
	bool has_ended;
};

struct reader {
	struct saved_input *input;
	struct perf_info info;
	struct perf_extent extent;
	VEC(struct part) parts; /* the first has the header */
	struct perf_order order;
	struct perf_events events;
	struct perf_notes notes;
	uint64_t samples_of_no_event;
};

static int add_kernel_record(struct reader *reader, struct part *part, uint32_t type,
			     struct str record, struct error *err)
{
	struct perf_info *info = &reader->info;

	if (!info->attrs.count)
		return perf_stream_damaged(&part->stream, err,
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
		.file = part->stream.file,
		.file_offset = part->stream.record_offset,
		.attr = (uint32_t)(attr - info->attrs.items),
		.bytes = record,
	};
	part->latest_ns = MAX(part->latest_ns, held.time_ns);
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

static int add_record(struct reader *reader, struct part *part, struct str record,
		      struct error *err)
{
	struct perf_info *info = &reader->info;
	struct perf_header header = perf_record_header(record, info->swap);
	struct cursor body = { .rest = str_skip(record, PERF_HEADER_SIZE), .swap = info->swap };
	uint32_t type = header.type;
	bool is_sound = true;

	if (!perf_unknown_check_record(&info->unknown, header))
		return 0;
	if (type < RECORD_ATTR)
		return add_kernel_record(reader, part, type, record, err);
	if (type == RECORD_FINISHED_ROUND && reader->parts.count == 1)
		return perf_order_end_round(&reader->order, err);
	if (type == RECORD_EVENT_TYPE)
		return perf_notes_add(&reader->notes, body, err);
	if (type == RECORD_ATTR) {
		is_sound = add_attr(info, &body);
	} else if (type == RECORD_BUILD_ID) {
		is_sound = perf_info_add_build_ids(info, record);
	} else if (type == RECORD_EVENT_UPDATE) {
		perf_info_update_event(info, body.rest);
	} else if (type == RECORD_FEATURE) {
		uint64_t feature = cursor_u64(&body);

		/* An empty one, numbered after the last that perf knows, ends the list. */
		if (body.rest.len)
			perf_unknown_check_feature(&info->unknown, feature);
		is_sound = perf_info_add_feature(info, feature, body.rest);
	}
	if (!is_sound)
		return perf_stream_damaged(&part->stream, err,
					   "a record of type %" PRIu32
					   " does not fit its %zu bytes",
					   type, record.len);
	return 0;
}

static int take_turn(struct reader *reader, struct part *part, struct error *err)
{
	struct str record;

	for (size_t size = 0; size < TURN_SIZE; size += record.len) {
		int status = perf_stream_next(&part->stream, &record, err);

		part->has_ended = status == 0;
		if (status <= 0)
			return status;
		if (add_record(reader, part, record, err) < 0)
			return -1;
	}
	return 0;
}

/* The file that is furthest behind in time, or NULL if all have ended. */
static struct part *next_part(const struct reader *reader)
{
	struct part *next = NULL;

	vec_foreach (part, &reader->parts) {
		if (!part->has_ended && (!next || part->latest_ns < next->latest_ns))
			next = part;
	}
	return next;
}

/*
 * The files of --threads have no rounds. Each holds one ring, and so is nearly in order: what all
 * had passed a while ago is safe.
 */
static int read_records(struct reader *reader, struct error *err)
{
	size_t count = reader->parts.count, turn = 0;
	uint64_t safe_ns = 0;

	for (struct part *part;
	     session_wants_more(reader->input->session) && (part = next_part(reader));) {
		if (count > 1 && ++turn % count == 0) {
			if (perf_order_release(&reader->order, safe_ns, err) < 0)
				return -1;
			safe_ns = part->latest_ns;
		}
		if (take_turn(reader, part, err) < 0)
			return -1;
	}
	return 0;
}

static void add_part(struct reader *reader, struct data_file *file, uint64_t end)
{
	vec_push(
		&reader->parts,
		(struct part){ .stream = { .file = file, .swap = reader->info.swap, .end = end } });
}

/* perf numbers them from 0, one for each ring. Any may be empty. */
static int is_part(const struct dirent *entry)
{
	struct str name = str_from(entry->d_name);

	return str_cut_prefix(&name, STR("data.")) && name.len && str_all(name, is_digit);
}

static int open_part(struct reader *reader, const char *name, struct error *err)
{
	struct arena *arena = &reader->input->arena;
	struct data_file *file = arena_alloc(arena, sizeof(*file));
	char *path = xasprintf("%s/%s", reader->input->path, name);
	int status = data_file_open(file, arena_copy_str(arena, str_from(path)).ptr, err);

	if (status == 0)
		add_part(reader, file, UINT64_MAX);
	free(path);
	return status;
}

static int open_other_parts(struct reader *reader, struct error *err)
{
	struct saved_input *input = reader->input;

	if (!input->is_directory)
		return error_set(
			err,
			"%s: this is one file of a recording by perf record --threads; give prec -i its directory",
			input->file.name);

	struct dirent **entries;
	int count = scandir(input->path, &entries, is_part, versionsort), status = 0;

	if (count < 0)
		return error_set(err, "%s: cannot read: %s", input->path, strerror(errno));
	if (!count)
		status = error_set(
			err,
			"%s: the files data.0, data.1 and so on are missing, and they hold the samples; copy the whole directory",
			input->path);
	for (int i = 0; i < count; i++) {
		if (status == 0)
			status = open_part(reader, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return status;
}

/* Returns whether samples may be missing. */
static bool warn_of_cuts(const struct reader *reader, const char *name)
{
	bool is_cut = false;

	if (reader->notes.is_own && !reader->notes.is_whole) {
		diag_warn("%s: the recording is cut short; using the samples that it has", name);
		return true;
	}
	if (reader->extent.was_killed) {
		diag_warn(
			"%s: perf was killed before it finished this file; using the samples that it wrote, with no build ids to check binaries by",
			name);
		return true;
	}
	vec_foreach (part, &reader->parts) {
		if (part->stream.is_cut)
			diag_warn("%s: offset %#" PRIx64
				  ": the file is cut short; using the samples before that",
				  part->stream.file->name, part->stream.record_offset);
		is_cut |= part->stream.is_cut;
	}
	if (!is_cut && reader->extent.lacks_features)
		diag_warn(
			"%s: the file is cut short after its last sample; names of events and build ids may be missing",
			name);
	return is_cut;
}

static void warn_of_gaps(const struct reader *reader, const char *name)
{
	if (warn_of_cuts(reader, name))
		reader->notes.input->outcome.partial = PARTIAL_CUT;
	if (reader->samples_of_no_event)
		diag_warn("%s: skipped %" PRIu64
			  " samples of events that the file does not describe",
			  name, reader->samples_of_no_event);
	if (reader->parts.items->stream.has_trace)
		diag_warn(
			"%s: hardware traces are not decoded; perf inject --itrace turns them into samples",
			name);
	if (reader->events.foreign_samples)
		diag_warn(
			"%s: %" PRIu64
			" samples are of a guest or a hypervisor, and so have no frames; perf kvm names a guest's",
			name, reader->events.foreign_samples);
	if (reader->events.lacks_maps)
		diag_warn(
			"%s: perf gave up reading a process's mappings, so frames are missing; record with a larger --proc-map-timeout",
			name);
}

static void reader_deinit(struct reader *reader)
{
	vec_foreach (part, &reader->parts) {
		perf_stream_deinit(&part->stream);
		if (part > reader->parts.items)
			data_file_close(part->stream.file);
	}
	vec_deinit(&reader->parts);
	perf_notes_deinit(&reader->notes);
	perf_order_deinit(&reader->order);
	perf_info_deinit(&reader->info);
}

static int read_file(struct data_file *file, struct saved_input *input, struct error *err)
{
	struct reader reader = { .input = input,
				 .info.keeps_full_command = input->settings->full_command,
				 .info.origin = input->origin };
	struct error later;

	reader.notes = (struct perf_notes){ .input = input, .file = file, .info = &reader.info };
	reader.events = (struct perf_events){ .notes = &reader.notes,
					      .info = &reader.info,
					      .session = input->session };
	reader.order =
		(struct perf_order){ .handle = perf_events_handle, .context = &reader.events };
	perf_events_start(&reader.events);

	int status = perf_header_read(file, &reader.info, &reader.extent, err);
	add_part(&reader, file, reader.extent.end);
	if (status == 0 && reader.extent.has_parts)
		status = open_other_parts(&reader, err);
	if (status == 0)
		status = read_records(&reader, err);
	/* What came before any damage is still good. */
	if (perf_order_finish(&reader.order, status < 0 ? &later : err) < 0)
		status = -1;
	perf_events_finish(&reader.events);
	if (status == 0 && session_wants_more(input->session))
		warn_of_gaps(&reader, file->name);
	perf_unknown_warn(&reader.info.unknown, file->name);
	reader_deinit(&reader);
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

/* perf record --kcore saves the kernel's symbols beside the data. */
static void use_saved_kallsyms(struct saved_input *input)
{
	char *path = xasprintf("%s/kcore_dir/kallsyms", input->path);
	struct buf text = { 0 };

	if (!input->settings->kallsyms.len && read_whole_file(path, &text) == 0)
		input->settings->kallsyms = arena_copy_str(&input->arena, buf_str(&text));
	buf_deinit(&text);
	free(path);
}

static int read_perf_data(struct saved_input *input, struct error *err)
{
	if (!input->is_directory)
		return read_file(&input->file, input, err);

	char *path = inner_path(input);
	struct data_file file;
	struct stat st;
	int status = data_file_open(&file, path, err);

	if (status == 0) {
		if (stat(path, &st) == 0)
			input->origin->saved_ns = timespec_ns(st.st_mtim);
		use_saved_kallsyms(input);
		status = read_file(&file, input, err);
		data_file_close(&file);
	}
	free(path);
	return status;
}

const struct source source_perf_data = { .name = "perf.data",
					 .claims = claims,
					 .read = read_perf_data };
