#include "record/samplers/offcpu/mappings.h"

#include "record/os/proc_maps.h"
#include "record/os/procfs.h"

static void empty_slot(struct mappings *mappings, size_t slot)
{
	if (mappings->slots[slot].layout)
		layout_deinit(mappings->slots[slot].layout);
	free(mappings->slots[slot].layout);
	mappings->slots[slot].layout = NULL;
	mappings->slots[slot].pid = 0;
}

void mappings_deinit(struct mappings *mappings)
{
	for (size_t slot = 0; slot < MAPPINGS_SLOTS; slot++)
		empty_slot(mappings, slot);
}

bool mappings_are_reported(const struct mappings *mappings, uint32_t pid)
{
	return mappings->slots[pid % MAPPINGS_SLOTS].pid == pid;
}

void mappings_refresh(struct mappings *mappings, uint32_t pid, uint32_t tid,
		      const struct event_sink *sink, const struct sample_event *sample)
{
	struct layout_reader reader = { pid, tid, sink->handle, sink->context };
	size_t slot = pid % MAPPINGS_SLOTS;
	uint64_t pages = procfs_fixed_pages(tid);
	bool is_told = mappings_are_reported(mappings, pid);

	if (!is_told) {
		empty_slot(mappings, slot);
		mappings->slots[slot].pid = pid;
		mappings->slots[slot].layout = xcalloc(1, sizeof(struct layout));
	}

	struct layout *layout = mappings->slots[slot].layout;
	if (!is_told || mappings->slots[slot].pages != pages)
		layout_read(layout, reader);
	else if (sample)
		layout_check_files(layout, reader, sample);
	mappings->slots[slot].pages = pages;
}

void mappings_forget(struct mappings *mappings, uint32_t pid)
{
	mappings->slots[pid % MAPPINGS_SLOTS].pid = 0;
}

struct extent mappings_extent(uint32_t tid, uint64_t addr)
{
	struct buf text = proc_maps_read(tid);
	struct extent found = { 0 };
	struct maps_line line;

	for (struct str rest = buf_str(&text); !found.end && proc_maps_next(&rest, &line);) {
		if (addr - line.map.start < line.map.len)
			found = (struct extent){ line.map.start, line.map.start + line.map.len };
	}
	buf_deinit(&text);
	return found;
}
