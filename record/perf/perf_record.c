#include "record/perf/perf_record.h"

#include <linux/perf_event.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "lib/base/cursor.h"
#include "record/perf/perf_format.h"

#define WORD sizeof(uint64_t)
/* These are newer than some supported kernel headers. */
#define BRANCH_COUNTERS (1 << 19)

#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The fields that end every other record under sample_id_all, one word each. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static struct perf_header read_header(struct cursor *cur)
{
	struct perf_header header;

	header.type = cursor_u32(cur);
	header.misc = cursor_u16(cur);
	header.size = cursor_u16(cur);
	return header;
}

struct perf_header perf_record_header(struct str record, bool swap)
{
	return read_header(&(struct cursor){ .rest = record, .swap = swap });
}

static void skip_words(struct cursor *cur, uint64_t fields)
{
	cursor_items(cur, __builtin_popcountll(fields), WORD);
}

static void read_ids(struct cursor *cur, struct event *event)
{
	event->pid = cursor_u32(cur);
	event->tid = cursor_u32(cur);
}

/* A group has its times once, at the start. A lone counter has them between its value and id. */
static uint64_t times_in_counter(const struct perf_layout *layout)
{
	return layout->read_format & PERF_FORMAT_GROUP ? 0 : layout->read_format & FORMAT_TIMES;
}

static size_t counter_size(const struct perf_layout *layout)
{
	uint64_t fields =
		times_in_counter(layout) | (layout->read_format & (PERF_FORMAT_ID | FORMAT_LOST));

	return WORD * (1 + __builtin_popcountll(fields));
}

static void read_counters(struct cursor *cur, const struct perf_layout *layout,
			  struct sample_event *sample)
{
	uint64_t count = 1;

	if (layout->read_format & PERF_FORMAT_GROUP) {
		count = cursor_u64(cur);
		skip_words(cur, layout->read_format & FORMAT_TIMES);
	}

	struct str counters = cursor_items(cur, count, counter_size(layout));
	if (layout->read_format & PERF_FORMAT_ID)
		sample->counters = counters;
}

bool perf_record_next_counter(const struct perf_layout *layout, struct str *counters, uint64_t *id,
			      uint64_t *value)
{
	struct cursor cur = { .rest = *counters, .swap = layout->swap };

	*value = cursor_u64(&cur);
	skip_words(&cur, times_in_counter(layout));
	*id = cursor_u64(&cur);
	skip_words(&cur, layout->read_format & FORMAT_LOST);
	*counters = cur.rest;
	return !cur.failed;
}

static void read_branches(struct cursor *cur, const struct perf_layout *layout,
			  struct sample_event *sample)
{
	uint64_t count = cursor_u64(cur);

	skip_words(cur, layout->branch_sample_type & BRANCH_HW_INDEX);
	sample->branches = cursor_items(cur, count, BRANCH_ENTRY_SIZE);
	if (layout->branch_sample_type & BRANCH_COUNTERS)
		cursor_items(cur, count, WORD);
}

static void read_registers(struct cursor *cur, const struct perf_layout *layout,
			   struct sample_event *sample)
{
	uint64_t abi = cursor_u64(cur);
	bool is_32_bit = sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	const struct arch *arch = layout->arch ? arch_of_width(layout->arch, is_32_bit) : NULL;
	uint64_t wanted = arch ? arch->perf_reg_mask | arch->other_perf_regs : 0;
	uint64_t word_mask = is_32_bit ? UINT32_MAX : UINT64_MAX;

	sample->regs_abi = (uint8_t)MIN(abi, UINT8_MAX);
	for (uint64_t mask = abi ? layout->reg_mask : 0; mask; mask &= mask - 1) {
		int bit = __builtin_ctzll(mask);
		uint64_t value = cursor_u64(cur);

		if (arch && (wanted >> bit & 1))
			registers_set(&sample->regs, arch->reg_of_perf_reg[bit], value & word_mask);
	}
}

static void read_stack(struct cursor *cur, struct sample_event *sample)
{
	sample->window = cursor_u64(cur);

	struct str window = cursor_bytes(cur, sample->window);
	uint64_t copied = sample->window ? cursor_u64(cur) : 0;
	if (copied <= window.len)
		sample->stack = str_take(window, copied);
	else
		cur->failed = true;
}

static void read_sample(struct cursor *cur, const struct perf_layout *layout, struct event *event)
{
	struct sample_event *sample = &event->sample;
	uint64_t has = layout->sample_type;

	skip_words(cur, has & PERF_SAMPLE_IDENTIFIER);
	if (has & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(cur);
	if (has & PERF_SAMPLE_TID)
		read_ids(cur, event);
	skip_words(cur, has & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			       PERF_SAMPLE_STREAM_ID));
	if (has & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(cur);
		cursor_u32(cur);
	}
	sample->period = has & PERF_SAMPLE_PERIOD ? cursor_u64(cur) : layout->fixed_period;
	if (has & PERF_SAMPLE_READ)
		read_counters(cur, layout, sample);
	if (has & PERF_SAMPLE_CALLCHAIN)
		sample->chain = cursor_items(cur, cursor_u64(cur), WORD);
	if (has & PERF_SAMPLE_RAW)
		sample->raw = cursor_bytes(cur, cursor_u32(cur));
	if (has & PERF_SAMPLE_BRANCH_STACK)
		read_branches(cur, layout, sample);
	if (has & PERF_SAMPLE_REGS_USER)
		read_registers(cur, layout, sample);
	/* Registers of an unknown kind may be followed by more, and so hide where the stack is. */
	if ((has & PERF_SAMPLE_STACK_USER) && sample->regs_abi <= PERF_SAMPLE_REGS_ABI_64)
		read_stack(cur, sample);
}

static void read_identity(struct cursor *cur, uint16_t misc, struct file_identity *identity)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		cursor_copy(cur, &identity->build_id.len, 1);
		cursor_bytes(cur, 3);
		cursor_copy(cur, identity->build_id.bytes, BUILD_ID_PERF_LEN);
		cur->failed |= identity->build_id.len > BUILD_ID_PERF_LEN;
	} else {
		uint32_t device_major = cursor_u32(cur);

		identity->device = makedev(device_major, cursor_u32(cur));
		identity->inode = cursor_u64(cur);
		identity->inode_generation = cursor_u64(cur);
	}
	cursor_u64(cur); /* protection and flags */
}

static void read_map(struct cursor *cur, struct perf_header header, struct map_event *map)
{
	map->start = cursor_u64(cur);
	map->len = cursor_u64(cur);
	map->file_offset = cursor_u64(cur);
	if (header.type == PERF_RECORD_MMAP2)
		read_identity(cur, header.misc, &map->identity);
	map->path = cursor_cstr(cur);
}

static void read_task(struct cursor *cur, struct event *event)
{
	event->pid = cursor_u32(cur);
	event->parent.pid = cursor_u32(cur);
	event->tid = cursor_u32(cur);
	event->parent.tid = cursor_u32(cur);
}

int perf_record_decode(const struct perf_layout *layout, struct str record, struct event *ret,
		       struct error *err)
{
	struct cursor cur = { .rest = record, .swap = layout->swap };
	struct perf_header header = read_header(&cur);
	bool in_kernel = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

	memset(ret, 0, sizeof(*ret));
	ret->time_ns = perf_record_time(layout, record);
	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		ret->kind = EVENT_SAMPLE;
		ret->sample.type = layout->type;
		ret->sample.in_kernel = in_kernel;
		ret->sample.is_exact = header.misc & PERF_RECORD_MISC_EXACT_IP;
		ret->sample.swap = layout->swap;
		ret->sample.cpu = CPU_UNKNOWN;
		read_sample(&cur, layout, ret);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		ret->kind = header.misc & PERF_RECORD_MISC_MMAP_DATA ? EVENT_IGNORED : EVENT_MAP;
		ret->map.in_kernel = in_kernel;
		read_ids(&cur, ret);
		read_map(&cur, header, &ret->map);
		break;
	case PERF_RECORD_COMM:
		ret->kind = EVENT_COMM;
		read_ids(&cur, ret);
		ret->comm.name = cursor_cstr(&cur);
		ret->comm.is_exec = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		ret->kind = header.type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
		read_task(&cur, ret);
		/* The same bit as for COMM: perf made this up, for a process that was there before.
		 */
		ret->parent.shares_nothing = header.misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_LOST:
		ret->kind = EVENT_LOST;
		cursor_u64(&cur); /* the event's id */
		ret->lost = cursor_u64(&cur);
		break;
	case PERF_RECORD_THROTTLE:
		ret->kind = EVENT_THROTTLE;
		break;
	default:
		ret->kind = EVENT_IGNORED;
	}
	if (cur.failed)
		return error_set(err, "a record of type %u does not fit its %zu bytes", header.type,
				 record.len);
	return 0;
}

/* Finds a field of a record, given those that come before it in a sample and in a trailer. */
static struct cursor find_field(const struct perf_layout *layout, struct str record,
				uint64_t before_in_sample, uint64_t before_in_trailer)
{
	struct cursor cur = { .rest = record, .swap = layout->swap };
	uint64_t has = layout->sample_type;

	if (read_header(&cur).type == PERF_RECORD_SAMPLE) {
		skip_words(&cur, has & before_in_sample);
	} else if (layout->sample_id_all) {
		cursor_bytes(&cur,
			     cur.rest.len - WORD * __builtin_popcountll(has & TRAILER_FIELDS));
		skip_words(&cur, has & before_in_trailer);
	} else {
		cur.rest.len = 0;
	}
	return cur;
}

static uint64_t read_field(const struct perf_layout *layout, struct str record,
			   uint64_t before_in_sample, uint64_t before_in_trailer)
{
	struct cursor cur = find_field(layout, record, before_in_sample, before_in_trailer);

	return cursor_u64(&cur);
}

uint32_t perf_record_tid(const struct perf_layout *layout, struct str record)
{
	struct cursor cur = find_field(layout, record, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP, 0);

	cursor_u32(&cur); /* the process */
	return layout->sample_type & PERF_SAMPLE_TID ? cursor_u32(&cur) : 0;
}

uint64_t perf_record_time(const struct perf_layout *layout, struct str record)
{
	if (!(layout->sample_type & PERF_SAMPLE_TIME))
		return 0;
	return read_field(layout, record, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			  PERF_SAMPLE_TID);
}

uint64_t perf_record_id(const struct perf_layout *layout, struct str record)
{
	if (layout->sample_type & PERF_SAMPLE_IDENTIFIER)
		return read_field(layout, record, 0, TRAILER_FIELDS & ~PERF_SAMPLE_IDENTIFIER);
	if (!(layout->sample_type & PERF_SAMPLE_ID))
		return 0;
	return read_field(layout, record,
			  PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			  PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
}
