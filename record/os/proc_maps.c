#include "record/os/proc_maps.h"

#include <inttypes.h>
#include <sys/sysmacros.h>

#include "record/os/procfs.h"

struct buf proc_maps_read(uint32_t tid)
{
	return tid ? procfs_read("/proc/%" PRIu32 "/maps", tid) : procfs_read("/proc/self/maps");
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static bool parse_line(struct str line, struct maps_line *ret)
{
	struct map_event map = { 0 };
	uint64_t end, device_major, device_minor;

	if (!str_hex_to_u64(str_split(&line, '-'), &map.start) ||
	    !str_hex_to_u64(str_split(&line, ' '), &end))
		return false;

	struct str permissions = str_split(&line, ' ');
	if (!permissions.len || !str_hex_to_u64(str_split(&line, ' '), &map.file_offset) ||
	    !str_hex_to_u64(str_split(&line, ':'), &device_major) ||
	    !str_hex_to_u64(str_split(&line, ' '), &device_minor) ||
	    !str_to_u64(str_split(&line, ' '), &map.identity.inode))
		return false;
	map.len = end - map.start;
	map.identity.device = makedev(device_major, device_minor);
	map.path = str_trim_left(line);
	*ret = (struct maps_line){ map, .is_executable = str_find_char(permissions, 'x'),
				   .is_writable = str_starts_with(permissions, STR("rw")) };
	return true;
}

bool proc_maps_next(struct str *text, struct maps_line *ret)
{
	while (text->len) {
		if (parse_line(str_split(text, '\n'), ret))
			return true;
	}
	return false;
}
