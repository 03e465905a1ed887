#include "record/os/maps.h"

#include <sys/param.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "record/os/mapped_file.h"
#include "record/os/proc_maps.h"
#include "record/os/procfs.h"

/* More than one file's mappings take. */
#define LINES_AHEAD 32

bool maps_may_be_copy(struct str path)
{
	return mapped_path_holds_generated_code(path) || mapped_path_plain(path).len < path.len;
}

static bool is_of_same_file(const struct map_event *a, const struct map_event *b)
{
	return a->identity.inode == b->identity.inode && a->identity.device == b->identity.device;
}

/* The last mapping of the next file, unless that file's start is mapped after the copy too. */
static bool find_data(const struct map_event *copy, struct str lines, struct map_event *ret)
{
	struct maps_line line;

	*ret = (struct map_event){ 0 };
	for (size_t i = 0; i < LINES_AHEAD && proc_maps_next(&lines, &line); i++) {
		struct map_event map = line.map;

		if (mapped_path_holds_generated_code(map.path) || is_of_same_file(&map, copy))
			continue;
		if (!map.file_offset || (ret->len && !is_of_same_file(&map, ret)))
			break;
		*ret = map;
	}
	return ret->len;
}

static elf_load_list loads_of(uint32_t pid, const struct map_event *map)
{
	struct mapped_file file = mapped_file_open(pid, map);
	struct str bytes = file.fd < 0 ? STR("") : elf_view_map(file.fd);
	elf_load_list loads = elf_view_loads(bytes);

	elf_view_unmap(bytes);
	mapped_file_close(&file);
	return loads;
}

/* Makes the copy a mapping of the file, if the data is its last segment and puts its code there. */
static bool place_in_file(struct map_event *copy, const struct map_event *data,
			  const elf_load_list *loads)
{
	const struct elf_load *last = &vec_last(loads);
	uint64_t page_size = (uint64_t)getpagesize();
	uint64_t bias = data->start - data->file_offset + last->offset - last->addr;

	if (data->file_offset + data->len - (last->offset + last->size) >= page_size)
		return false;
	vec_foreach (load, loads) {
		uint64_t start = MAX(copy->start, (bias + load->addr) & -page_size);
		uint64_t end = MIN(copy->start + copy->len,
				   (bias + load->addr + load->size + page_size - 1) & -page_size);

		if (load->is_code && start < end) {
			*copy = *data;
			copy->start = start;
			copy->len = end - start;
			copy->file_offset = start - bias - load->addr + load->offset;
			return true;
		}
	}
	return false;
}

bool maps_undo_move(uint32_t pid, struct map_event *map, struct str later_lines)
{
	struct map_event data;

	if (!maps_may_be_copy(map->path) || !find_data(map, later_lines, &data))
		return false;

	elf_load_list loads = loads_of(pid, &data);
	bool was_moved = loads.count && place_in_file(map, &data, &loads);
	vec_deinit(&loads);
	return was_moved;
}

void maps_report(uint32_t pid, event_handler *handle, void *context)
{
	uint32_t tid = procfs_living_id(pid);
	struct buf text = proc_maps_read(tid);
	struct maps_line line;

	for (struct str rest = buf_str(&text); proc_maps_next(&rest, &line);) {
		struct event event = { .kind = EVENT_MAP, .pid = pid, .tid = tid, .map = line.map };

		if (line.is_executable) {
			maps_undo_move(pid, &event.map, rest);
			handle(context, &event);
		}
	}
	buf_deinit(&text);
}

void recent_files_deinit(struct recent_files *files)
{
	buf_deinit(&files->lines);
}

static bool undo_move_by_proc(struct buf *lines, uint32_t pid, struct map_event *map)
{
	struct maps_line now;

	buf_deinit(lines);
	*lines = proc_maps_read(procfs_living_id(pid));
	for (struct str rest = buf_str(lines); proc_maps_next(&rest, &now);) {
		if (map->start - now.map.start < now.map.len)
			return maps_may_be_copy(now.map.path) && maps_undo_move(pid, map, rest);
	}
	return false;
}

void maps_undo_reported_move(struct recent_files *files, uint32_t pid, struct map_event *map)
{
	uint64_t start = map->start, end = start + map->len;
	bool may_be_copy = !map->identity.build_id.len && maps_may_be_copy(map->path);

	for (size_t i = 0; may_be_copy && i < MIN(files->count, RECENT_FILES_KEPT); i++) {
		if (start >= files->code[i].end || end <= files->code[i].start)
			continue;
		/* If the file was unloaded, its addresses are of no more interest. */
		if (!undo_move_by_proc(&files->lines, pid, map) && files->lines.len)
			files->code[i].end = 0;
		break;
	}
	if (!map->in_kernel && !mapped_path_holds_generated_code(map->path)) {
		size_t slot = files->count++ % RECENT_FILES_KEPT;

		files->code[slot].start = start;
		files->code[slot].end = end;
	}
}
