#include "record/waits/mappings.h"

#include <inttypes.h>

#include "record/binaries/maps.h"
#include "record/procfs.h"

/* Places in /proc/PID/statm. */
enum {
	STATM_SIZE,
	STATM_DATA = 5,
	STATM_FIELD_COUNT,
};

/* All but the writable ones, which come and go with malloc(). */
static uint64_t fixed_pages(uint32_t tid)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/statm", tid);
	struct str rest = buf_str(&text);
	uint64_t fields[STATM_FIELD_COUNT] = { 0 };

	for (size_t i = 0; i < STATM_FIELD_COUNT; i++)
		str_to_u64(str_split(&rest, ' '), &fields[i]);
	buf_deinit(&text);
	return fields[STATM_SIZE] - fields[STATM_DATA];
}

void mappings_refresh(struct mappings *mappings, uint32_t pid, uint32_t tid,
		      const struct event_sink *sink)
{
	size_t slot = pid % MAPPINGS_SLOTS;
	uint64_t pages = fixed_pages(tid);

	if (mappings->slots[slot].pid == pid && mappings->slots[slot].pages == pages)
		return;
	mappings->slots[slot].pid = pid;
	mappings->slots[slot].pages = pages;
	maps_report(pid, sink->handle, sink->context);
}

void mappings_forget(struct mappings *mappings, uint32_t pid)
{
	mappings->slots[pid % MAPPINGS_SLOTS].pid = 0;
}

struct extent mappings_extent(uint32_t tid, uint64_t addr)
{
	struct buf text = procfs_read("/proc/%" PRIu32 "/maps", tid);
	struct extent found = { 0 };

	for (struct str rest = buf_str(&text); rest.len && !found.end;) {
		struct map_event map;

		if (procfs_parse_map(str_split(&rest, '\n'), &map) && addr - map.start < map.len)
			found = (struct extent){ map.start, map.start + map.len };
	}
	buf_deinit(&text);
	return found;
}
