#include "record/trace/layout.h"

#include <inttypes.h>

#include "lib/clock.h"
#include "record/binaries/maps.h"
#include "record/procfs.h"
#include "record/trace/goroutine.h"

/* After a read, one on a mere suspicion waits this many times as long as it took. */
#define PATIENCE 20

void layout_deinit(struct layout *layout)
{
	vec_deinit(&layout->areas);
}

const struct area *layout_find(const struct layout *layout, uint64_t addr)
{
	size_t low = 0, high = layout->areas.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct area *area = &layout->areas.items[middle];

		if (addr < area->start)
			high = middle;
		else if (addr >= area->end)
			low = middle + 1;
		else
			return area;
	}
	return NULL;
}

const struct area *layout_first_stack(const struct layout *layout)
{
	for (size_t i = layout->areas.count; i--;) {
		if (layout->areas.items[i].is_first_stack)
			return &layout->areas.items[i];
	}
	return NULL;
}

static bool parse_writable(struct str line, struct area *area)
{
	return str_hex_to_u64(str_split(&line, '-'), &area->start) &&
	       str_hex_to_u64(str_split(&line, ' '), &area->end) &&
	       str_starts_with(line, STR("rw"));
}

static bool is_known(const struct layout *layout, const struct area *area)
{
	const struct area *old = layout_find(layout, area->start);

	return old && old->is_code && old->start == area->start && old->end == area->end &&
	       old->file_offset == area->file_offset && old->inode == area->inode;
}

static void read_areas(struct layout *layout, struct layout_reader reader)
{
	uint64_t start_ns = thread_cpu_ns();
	/* The process's own file is empty once its first thread has ended. */
	struct buf text =
		procfs_read("/proc/%" PRIu32 "/task/%" PRIu32 "/maps", reader.pid, reader.tid);
	struct layout fresh = { 0 };

	for (struct str rest = buf_str(&text); rest.len;) {
		struct str line = str_split(&rest, '\n');
		struct event event = {
			.kind = EVENT_MAP, .pid = reader.pid, .tid = reader.tid, .map = { 0 }
		};
		const struct map_event *map = &event.map;
		struct area area = { 0 };

		if (procfs_parse_executable_map(line, &event.map))
			area = (struct area){ map->start, map->start + map->len, map->file_offset,
					      map->identity.inode, .is_code = true };
		else if (!parse_writable(line, &area))
			continue;
		area.is_first_stack = str_ends_with(line, STR(" [stack]"));
		vec_push(&fresh.areas, area);
		if (area.is_code && !is_known(layout, &area)) {
			maps_undo_move(reader.pid, &event.map, rest);
			event.time_ns = monotonic_ns();
			channel_put_event(reader.channel, &event);
		}
	}
	if (!layout->areas.count)
		layout->is_go = goroutine_is_in_program(reader.tid);
	buf_deinit(&text);
	vec_deinit(&layout->areas);
	layout->areas = fresh.areas;
	layout->may_have_changed = false;
	layout->next_read_ns = monotonic_ns() + PATIENCE * (thread_cpu_ns() - start_ns);
}

void layout_refresh(struct layout *layout, struct layout_reader reader)
{
	if (layout->may_have_changed && monotonic_ns() >= layout->next_read_ns)
		read_areas(layout, reader);
}

void layout_check_size(struct layout *layout, struct layout_reader reader, uint64_t library_kib)
{
	bool has_changed =
		layout->library_kib ? library_kib != layout->library_kib : layout->may_have_changed;

	layout->library_kib = library_kib;
	if (has_changed)
		read_areas(layout, reader);
}

static bool has(const struct layout *layout, uint64_t addr, bool is_code)
{
	const struct area *area = layout_find(layout, addr);

	return area && (area->is_code || !is_code);
}

void layout_expect(struct layout *layout, struct layout_reader reader, uint64_t addr, bool is_code)
{
	if (has(layout, addr, is_code) || monotonic_ns() < layout->next_search_ns)
		return;
	read_areas(layout, reader);
	if (!has(layout, addr, is_code))
		layout->next_search_ns = layout->next_read_ns;
}
