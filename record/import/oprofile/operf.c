/* operf.data: a small header, and then the kernel's perf records, with whole call chains. */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "lib/base/cursor.h"
#include "lib/base/diag.h"
#include "lib/elf/kallsyms.h"
#include "record/import/oprofile/operf_history.h"
#include "record/import/oprofile/oprofile_kernel.h"
#include "record/perf/perf_record.h"

#define HEADER_SIZE 56
#define MAGIC_SIZE 8
#define SECTION_SIZE 16
#define ATTR_ENTRY_SIZE_MAX 4096
#define EVENTS_MAX 256
#define FORK_TIME_OFFSET 24

struct section {
	uint64_t size, offset;
};

struct operf {
	struct saved_input *input;
	struct data_file *file;
	bool swap;
	struct section data; /* its size is the whole file's, or 0 if operf was killed */
	VEC(struct perf_layout) layouts;
	struct intmap layout_of_id;
	struct operf_history history;
	bool has_kernel;
};

static bool claims(const struct saved_input *input)
{
	return str_starts_with(input->head, STR("OPFILE\0"));
}

/* Size first, unlike in perf.data. */
static struct section read_section(struct cursor *cur)
{
	struct section section = { .size = cursor_u64(cur) };

	section.offset = cursor_u64(cur);
	return section;
}

/* blame is the offset of the field that points to the section. */
static int load(struct operf *operf, struct section section, uint64_t blame, struct cursor *ret,
		struct error *err)
{
	struct data_file *file = operf->file;

	if (section.offset > file->size || section.size > file->size - section.offset)
		return data_file_damaged(file, blame, err,
					 "a part of its header lies past the end of the file");
	*ret = (struct cursor){ .swap = operf->swap };
	data_file_seek(file, section.offset);
	return data_file_read(file, section.size, &ret->rest, err);
}

/* The file has no names. These are perf's, which spells a CPU's own event codes as "r76". */
static void name_event(const struct operf *operf, uint32_t type, uint64_t config, uint64_t period,
		       struct buf *name)
{
	if (type == PERF_TYPE_SOFTWARE && config == PERF_COUNT_SW_CPU_CLOCK)
		buf_printf(name, "cpu-clock");
	else if (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES)
		buf_printf(name, "cycles");
	else
		buf_printf(name, "r%" PRIx64, config);

	/* pcollapse tells events apart by name alone. */
	size_t plain_len = name->len;
	vec_foreach (layout, &operf->layouts) {
		if (strcmp(layout->type->name, buf_cstr(name)) != 0)
			continue;
		if (name->len == plain_len)
			buf_printf(name, "/period=%" PRIu64 "/", period);
		else
			buf_printf(name, "%zu", operf->layouts.count + 1);
	}
}

static int read_event(struct operf *operf, struct section entry, struct error *err)
{
	struct perf_layout layout = { .swap = operf->swap };
	struct buf name = { 0 };
	struct cursor cur;

	if (load(operf, entry, entry.offset, &cur, err) < 0)
		return -1;

	uint32_t type = cursor_u32(&cur);
	cursor_u32(&cur); /* its size */
	uint64_t config = cursor_u64(&cur);
	layout.fixed_period = cursor_u64(&cur);
	layout.sample_type = cursor_u64(&cur);
	cursor_bytes(&cur, cur.rest.len - SECTION_SIZE);
	if ((layout.sample_type & ~(uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CPU)) !=
		    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ID) ||
	    !layout.fixed_period || layout.fixed_period > UINT32_MAX)
		return data_file_damaged(operf->file, entry.offset, err,
					 "an event has settings that operf never uses");
	if (load(operf, read_section(&cur), entry.offset + entry.size - SECTION_SIZE, &cur, err) <
	    0)
		return -1;
	while (cur.rest.len >= sizeof(uint64_t))
		intmap_put(&operf->layout_of_id, cursor_u64(&cur), (uint32_t)operf->layouts.count);

	name_event(operf, type, config, layout.fixed_period, &name);
	layout.type = session_add_event_type(
		operf->input->session,
		(struct event_type){ .name = buf_cstr(&name),
				     .has_period = true,
				     .call_graph = layout.sample_type & PERF_SAMPLE_CALLCHAIN
							   ? CALL_GRAPH_FP
							   : CALL_GRAPH_NONE,
				     .chain_depth = DEFAULT_CHAIN_DEPTH });
	vec_push(&operf->layouts, layout);
	buf_deinit(&name);
	return 0;
}

static int read_header(struct operf *operf, struct error *err)
{
	struct cursor cur;

	if (load(operf, (struct section){ .size = HEADER_SIZE }, 0, &cur, err) < 0)
		return -1;
	cursor_bytes(&cur, MAGIC_SIZE);

	uint64_t header_size = cursor_u64(&cur);
	cur.swap = operf->swap = header_size != HEADER_SIZE;
	if (operf->swap && header_size != __builtin_bswap64(HEADER_SIZE))
		return data_file_damaged(operf->file, MAGIC_SIZE, err,
					 "its header has the wrong size");

	uint64_t entry_size = cursor_u64(&cur);
	struct section events = read_section(&cur);
	operf->data = read_section(&cur);
	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > ATTR_ENTRY_SIZE_MAX ||
	    !events.size || events.size % entry_size || events.size / entry_size > EVENTS_MAX ||
	    events.offset > operf->data.offset || operf->data.offset > operf->file->size)
		return data_file_damaged(operf->file, MAGIC_SIZE + sizeof(uint64_t), err,
					 "its header's sizes and offsets do not fit the file");
	for (uint64_t at = 0; at < events.size; at += entry_size) {
		if (read_event(operf, (struct section){ entry_size, events.offset + at }, err) < 0)
			return -1;
	}
	return 0;
}

static int decode(const struct operf *operf, struct str record, struct event *ret,
		  struct error *err)
{
	const struct perf_layout *layout = operf->layouts.items;

	if (operf->layouts.count > 1 &&
	    perf_record_header(record, operf->swap).type == PERF_RECORD_SAMPLE) {
		uint32_t index = intmap_get(&operf->layout_of_id, perf_record_id(layout, record));

		if (index == INTMAP_NONE)
			return error_set(err, "a sample belongs to none of its events");
		layout += index;
	}
	if (perf_record_decode(layout, record, ret, err) < 0)
		return -1;
	if (ret->kind == EVENT_FORK) {
		struct cursor cur = { .rest = record, .swap = operf->swap };

		cursor_bytes(&cur, FORK_TIME_OFFSET);
		ret->time_ns = cursor_u64(&cur);
	}
	/* An exec would drop mappings, but which came before it is not known. */
	if (ret->kind == EVENT_COMM)
		ret->comm.is_exec = false;
	return 0;
}

/* Returns 1, or 0 if no whole record is left, or -1. */
static int next_event(struct operf *operf, struct event *ret, struct error *err)
{
	struct data_file *file = operf->file;
	uint64_t offset = file->offset;
	struct str record;

	if (data_file_peek(file, PERF_HEADER_SIZE, &record, err) < 0)
		return -1;
	if (record.len < PERF_HEADER_SIZE)
		return 0;

	uint16_t size = perf_record_header(record, operf->swap).size;
	if (size < PERF_HEADER_SIZE)
		return data_file_damaged(file, offset, err, "a record has a size of %u", size);
	if (size > file->size - offset)
		return 0;
	if (data_file_read(file, size, &record, err) < 0)
		return -1;
	if (decode(operf, record, ret, err) < 0)
		return data_file_damaged(file, offset, err, "%s", err->text);
	return 1;
}

static bool is_kernel_itself(const struct event *event)
{
	return event->kind == EVENT_MAP && event->map.in_kernel &&
	       oprofile_kernel_kind(event->map.path) != OPROFILE_MODULE;
}

/* The file has no build ids, but the size of the kernel's code tells most builds apart. */
static bool fits_kallsyms(const struct map_event *map, struct str kallsyms)
{
	uint64_t start = kallsyms_address(kallsyms, "_stext");
	uint64_t end = kallsyms_address(kallsyms, "_etext");

	return oprofile_kernel_kind(map->path) != OPROFILE_KALLSYMS || !start || !end ||
	       end - start == map->len;
}

static void place_kernel(struct operf *operf, const struct map_event *map)
{
	struct settings *settings = operf->input->settings;

	if (operf->has_kernel || !map->start)
		return;
	operf->has_kernel = true;
	if (!fits_kallsyms(map, settings->kallsyms)) {
		diag_warn(
			"not using --kallsyms, whose kernel has another size than the recorded one");
		settings->kallsyms = STR("");
	}
	oprofile_kernel_place(operf->input, map);
}

/* Damage is left for the second pass to report, after the samples before it. */
static void learn_history(struct operf *operf)
{
	struct error ignored;
	struct event event;

	data_file_seek(operf->file, operf->data.offset);
	while (next_event(operf, &event, &ignored) > 0) {
		if (is_kernel_itself(&event))
			place_kernel(operf, &event.map);
		else
			operf_history_add(&operf->history, &event);
	}
	operf_history_report(&operf->history, operf->input->session);
	operf_history_warn_of_overlaps(&operf->history, operf->file->name);
}

/* Mappings and names are told again, so that where two compete, the latest so far wins. */
static int add_samples(struct operf *operf, struct error *err)
{
	struct session *session = operf->input->session;
	struct data_file *file = operf->file;
	struct event event;
	int status = 1;

	data_file_seek(file, operf->data.offset);
	while (session_wants_more(session) && (status = next_event(operf, &event, err)) > 0) {
		if (event.kind != EVENT_FORK && event.kind != EVENT_EXIT &&
		    !is_kernel_itself(&event))
			session_handle(session, &event);
	}
	if (status == 0 &&
	    (file->offset < file->size || operf->data.size > file->size || !operf->data.size))
		diag_warn(
			"%s: offset %#" PRIx64
			": the file ends early, as operf was killed or the copy was cut; using the samples up to there",
			file->name, file->offset);
	return status < 0 ? -1 : 0;
}

static int read_operf(struct saved_input *input, struct error *err)
{
	struct operf operf = { .input = input, .file = &input->file };
	int status = -1;

	input->origin->chain_depth = DEFAULT_CHAIN_DEPTH;
	if (data_file_make_seekable(operf.file, err) == 0 && read_header(&operf, err) == 0) {
		learn_history(&operf);
		operf_history_deinit(&operf.history);
		status = add_samples(&operf, err);
	}
	vec_deinit(&operf.layouts);
	intmap_deinit(&operf.layout_of_id);
	return status;
}

const struct source source_operf = { .name = "operf", .claims = claims, .read = read_operf };
