#include "record/samplers/ptrace/layout.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/hash.h"
#include "lib/base/search.h"
#include "record/arch/arch.h"
#include "record/inspectors/inspector.h"
#include "record/os/maps.h"
#include "record/os/proc_maps.h"
#include "record/os/procfs.h"

/* Reading takes one part in this many of the time, in the long run. */
#define TIME_PER_READING 20
/* How far it may run ahead of that when the size has changed, and when a sample needs it. */
#define SIZE_CREDIT_NS (100 * NS_PER_MS)
#define SAMPLE_CREDIT_NS (2 * NS_PER_S)
/* A thread may fault just after it was polled, or while the mappings are being read. */
#define CHECK_AFTER_FAULT_NS (100 * NS_PER_MS)
/* Checking takes tens of microseconds, and most programs never unload a library. */
#define CHECK_INTERVAL_NS (8 * NS_PER_MS)
/* A file that one of this many checks needed is likely to be in the next sample. */
#define RECENT_CHECKS 16
/* Libraries are loaded in bursts. */
#define GROWING_NS (100 * NS_PER_MS)
#define REGION_SHIFT 20
#define READS_PER_UNLOADED 4

void layout_deinit(struct layout *layout)
{
	vec_deinit(&layout->areas);
}

const struct area *layout_find(const struct layout *layout, uint64_t addr)
{
	const struct area *areas = layout->areas.items;
	size_t at = partition_point(i, layout->areas.count, areas[i].end <= addr);

	return at < layout->areas.count && areas[at].start <= addr ? &areas[at] : NULL;
}

const struct area *layout_first_stack(const struct layout *layout)
{
	for (size_t i = layout->areas.count; i--;) {
		if (layout->areas.items[i].is_first_stack)
			return &layout->areas.items[i];
	}
	return NULL;
}

/* The area as it was at the last read, or NULL if it is new. */
static const struct area *find_same(const struct layout *layout, const struct area *area)
{
	const struct area *old = layout_find(layout, area->start);

	return old && old->is_code && old->start == area->start && old->end == area->end &&
			       old->file_offset == area->file_offset && old->inode == area->inode
		       ? old
		       : NULL;
}

static uint64_t hash_file(struct str path, uint64_t inode)
{
	return (hash_str(path) ^ inode << 1) | 1;
}

static void mark_regions(struct layout *layout, const struct area *area)
{
	uint64_t first = area->start >> REGION_SHIFT;
	uint64_t last = MIN((area->end - 1) >> REGION_SHIFT, first + LAYOUT_REGIONS);

	for (uint64_t i = first; i <= last; i++)
		layout->has_file_code[i % LAYOUT_REGIONS] = true;
}

static void note_unloaded(struct layout *layout, const struct layout *fresh)
{
	vec_foreach (area, &layout->areas) {
		if (area->file_hash && !find_same(fresh, area))
			layout->unloaded[layout->unloaded_count++ % UNLOADED_KEPT] =
				(struct unloaded_code){ area->start, area->end,
							READS_PER_UNLOADED };
	}
}

void layout_read(struct layout *layout, struct layout_reader reader)
{
	uint64_t start_ns = thread_cpu_ns();
	struct buf text = proc_maps_read(reader.tid);
	struct layout fresh = { 0 };
	struct maps_line line;

	for (struct str rest = buf_str(&text); proc_maps_next(&rest, &line);) {
		struct event event = {
			.kind = EVENT_MAP, .pid = reader.pid, .tid = reader.tid, .map = line.map
		};
		const struct map_event *map = &event.map;
		struct area area = { .start = map->start, .end = map->start + map->len };

		if (line.is_executable)
			area = (struct area){ area.start, area.end, map->file_offset,
					      map->identity.inode, .is_code = true };
		else if (!line.is_writable)
			continue;
		area.is_first_stack = str_equal(map->path, STR("[stack]"));

		const struct area *old = area.is_code ? find_same(layout, &area) : NULL;
		if (area.inode) {
			area.needed = old ? old->needed : 0;
			area.file_hash = old ? old->file_hash : hash_file(map->path, area.inode);
			mark_regions(layout, &area);
		}
		vec_push(&fresh.areas, area);
		if (area.is_code && !old) {
			maps_undo_move(reader.pid, &event.map, rest);
			event.time_ns = monotonic_ns();
			reader.handle(reader.context, &event);
		}
	}
	if (!layout->areas.count)
		layout->inspector = inspector_of_program(reader.tid);
	buf_deinit(&text);
	note_unloaded(layout, &fresh);
	vec_deinit(&layout->areas);
	layout->areas = fresh.areas;
	layout->is_fresh = true;
	layout->paid_ns = MAX(layout->paid_ns, monotonic_ns()) +
			  TIME_PER_READING * (thread_cpu_ns() - start_ns);
}

void layout_note_fault(struct layout *layout)
{
	layout->is_fresh = false;
	layout->fault_ns = monotonic_ns();
}

void layout_refresh(struct layout *layout, struct layout_reader reader)
{
	if (!layout->is_fresh && monotonic_ns() >= layout->paid_ns)
		layout_read(layout, reader);
}

void layout_check_size(struct layout *layout, struct layout_reader reader, uint64_t library_kib)
{
	bool has_changed =
		library_kib != layout->library_kib || (!library_kib && !layout->is_fresh);

	if (has_changed && monotonic_ns() + SIZE_CREDIT_NS < layout->paid_ns)
		return;
	layout->library_kib = library_kib;
	if (has_changed) {
		layout->resized_ns = monotonic_ns();
		layout_read(layout, reader);
	}
}

bool layout_is_growing(const struct layout *layout)
{
	return !layout->library_kib || monotonic_ns() < layout->resized_ns + GROWING_NS;
}

bool layout_allows_sample(const struct layout *layout)
{
	return monotonic_ns() + SAMPLE_CREDIT_NS >= layout->paid_ns;
}

/* Only root may follow the link. The inode tells a library that was rebuilt and loaded again. */
static uint64_t hash_mapped_file(uint32_t tid, const struct area *area)
{
	char link[80], path[PATH_MAX + 32];
	int root_len = snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root", tid);
	struct stat st;

	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, tid,
		 area->start, area->end);

	ssize_t len = readlink(link, path + root_len, PATH_MAX);
	path[root_len + MAX(len, 0)] = '\0';
	return hash_file(str_from(path + root_len),
			 len > 0 && stat(path, &st) == 0 ? st.st_ino : area->inode);
}

static bool was_unloaded_and_reused(struct layout *layout, uint32_t tid, uint64_t addr)
{
	for (size_t i = 0; i < MIN(layout->unloaded_count, UNLOADED_KEPT); i++) {
		struct unloaded_code *code = &layout->unloaded[i];
		char byte;

		if (code->reads_left && addr >= code->start && addr < code->end) {
			bool is_mapped = procfs_read_memory(tid, addr, &byte, 1);

			code->reads_left -= is_mapped;
			return is_mapped;
		}
	}
	return false;
}

/*
 * The new hash stays if a read finds the area as it was, as after a rename, or where the file
 * system has two numbers for an inode.
 */
static bool has_other_file(struct area *area, uint32_t tid, uint32_t check)
{
	uint64_t old_hash = area->file_hash;

	area->checked = check;
	area->file_hash = hash_mapped_file(tid, area);
	return area->file_hash != old_hash;
}

/* Whether the address is in a file's code that has been replaced. */
static bool is_stale(struct layout *layout, uint32_t tid, uint64_t addr)
{
	if (!layout->has_file_code[(addr >> REGION_SHIFT) % LAYOUT_REGIONS])
		return false;

	struct area *area = (struct area *)layout_find(layout, addr);
	if (!area)
		return was_unloaded_and_reused(layout, tid, addr);
	area->needed = layout->check_count;
	return area->file_hash && area->checked != layout->check_count &&
	       has_other_file(area, tid, layout->check_count);
}

bool layout_doubts_files(const struct layout *layout)
{
	uint64_t now = monotonic_ns();

	return now <= layout->fault_ns + CHECK_AFTER_FAULT_NS &&
	       (layout->unloaded_count || now >= layout->checked_ns + CHECK_INTERVAL_NS);
}

/* A program that unloads libraries might do so between this and the stop. */
void layout_check_ahead(struct layout *layout, struct layout_reader reader)
{
	bool has_changed = false;

	if (layout->unloaded_count || !layout_doubts_files(layout))
		return;
	vec_foreach (area, &layout->areas) {
		if (area->file_hash && area->needed &&
		    layout->check_count - area->needed < RECENT_CHECKS)
			has_changed |= has_other_file(area, reader.tid, layout->check_count + 1);
	}
	if (has_changed)
		layout_read(layout, reader);
}

/* The stack is not yet unwound, so any word of it may be a return address. */
void layout_check_files(struct layout *layout, struct layout_reader reader,
			const struct sample_event *sample)
{
	const struct arch *arch = arch_of_width(arch_native(), sample->is_32_bit);
	const struct str stacks[] = { sample->stack, sample->other_stack };

	layout->checked_ns = monotonic_ns();
	layout->check_count++;

	bool has_changed = is_stale(layout, reader.tid, sample->ip) ||
			   is_stale(layout, reader.tid, sample->regs.values[arch->ra_reg]);
	for (size_t i = 0; i < ARRAY_LEN(stacks); i++) {
		struct cursor cur = { .rest = stacks[i] };

		while (!has_changed && cur.rest.len >= arch->word_size)
			has_changed =
				is_stale(layout, reader.tid, cursor_word(&cur, arch->word_size));
	}
	if (has_changed)
		layout_read(layout, reader);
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
	layout_read(layout, reader);
	if (!has(layout, addr, is_code))
		layout->next_search_ns = layout->paid_ns;
}
