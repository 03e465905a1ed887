#include "record/perf_record.h"

#include <linux/perf_event.h>

#include "lib/cursor.h"

#define BUILD_ID_FIELD_LEN 20
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

static struct perf_event_header read_header(struct cursor *cur)
{
	struct perf_event_header header;

	header.type = cursor_u32(cur);
	header.misc = cursor_u16(cur);
	header.size = cursor_u16(cur);
	return header;
}

static void read_ids(struct cursor *cur, struct event *event)
{
	event->pid = cursor_u32(cur);
	event->tid = cursor_u32(cur);
}

static void read_registers(struct cursor *cur, const struct arch *arch, struct sample_event *sample)
{
	uint64_t abi = cursor_u64(cur);

	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	for (uint64_t mask = abi ? arch->perf_reg_mask : 0; mask; mask &= mask - 1)
		registers_set(&sample->regs, arch->reg_of_perf_reg[__builtin_ctzll(mask)],
			      cursor_u64(cur));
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

static void read_sample(struct cursor *cur, const struct perf_layout *layout, uint16_t misc,
			struct event *event)
{
	struct sample_event *sample = &event->sample;
	uint64_t has = layout->sample_type;

	sample->in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (has & PERF_SAMPLE_IP)
		sample->ip = cursor_u64(cur);
	if (has & PERF_SAMPLE_TID)
		read_ids(cur, event);
	if (has & PERF_SAMPLE_TIME)
		cursor_u64(cur);
	if (has & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(cur);
		cursor_u32(cur);
	}
	sample->period = has & PERF_SAMPLE_PERIOD ? cursor_u64(cur) : layout->fixed_period;
	if (has & PERF_SAMPLE_CALLCHAIN)
		sample->chain = cursor_items(cur, cursor_u64(cur), sizeof(uint64_t));
	if (has & PERF_SAMPLE_REGS_USER)
		read_registers(cur, layout->arch, sample);
	if (has & PERF_SAMPLE_STACK_USER)
		read_stack(cur, sample);
}

static void read_map(struct cursor *cur, uint16_t misc, struct map_event *map)
{
	map->start = cursor_u64(cur);
	map->len = cursor_u64(cur);
	map->file_offset = cursor_u64(cur);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		cursor_copy(cur, &map->build_id.len, 1);
		cursor_bytes(cur, 3);
		cursor_copy(cur, map->build_id.bytes, BUILD_ID_FIELD_LEN);
		cur->failed |= map->build_id.len > BUILD_ID_FIELD_LEN;
	} else {
		cursor_u64(cur); /* the device */
		map->inode = cursor_u64(cur);
		cursor_u64(cur); /* the inode's generation */
	}
	cursor_u64(cur); /* protection and flags */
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
	struct cursor cur = { .rest = record };
	struct perf_event_header header = read_header(&cur);

	memset(ret, 0, sizeof(*ret));
	ret->time_ns = perf_record_time(layout, record);
	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		ret->kind = EVENT_SAMPLE;
		read_sample(&cur, layout, header.misc, ret);
		break;
	case PERF_RECORD_MMAP2:
		ret->kind = EVENT_MAP;
		read_ids(&cur, ret);
		read_map(&cur, header.misc, &ret->map);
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
		return error_set(err, "a perf record of type %u does not fit its %zu bytes",
				 header.type, record.len);
	return 0;
}

uint64_t perf_record_time(const struct perf_layout *layout, struct str record)
{
	struct cursor cur = { .rest = record };
	uint64_t has = layout->sample_type;

	if (read_header(&cur).type == PERF_RECORD_SAMPLE) {
		cursor_items(&cur, !!(has & PERF_SAMPLE_IP) + !!(has & PERF_SAMPLE_TID),
			     sizeof(uint64_t));
	} else {
		/* Other records end with the time, and then the CPU. */
		size_t tail = sizeof(uint64_t) * (has & PERF_SAMPLE_CPU ? 2 : 1);

		cursor_bytes(&cur, cur.rest.len - tail);
	}
	return has & PERF_SAMPLE_TIME ? cursor_u64(&cur) : 0;
}
