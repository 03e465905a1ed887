#include "record/procfs.h"

#include <inttypes.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/cursor.h"
#include "lib/fd.h"

/* Places in /proc/PID/stat, counted from the field after the name. */
#define STAT_SYSTEM_TIME 12
#define STAT_CHILDREN_SYSTEM_TIME 14

/* Empty if the file cannot be read. The caller frees the buffer. */
__attribute__((format(printf, 1, 2))) static struct buf read_proc(const char *format, ...)
{
	struct buf path = { 0 }, text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&path, format, args);
	va_end(args);
	if (read_whole_file(buf_cstr(&path), &text) < 0)
		text.len = 0;
	buf_deinit(&path);
	return text;
}

long procfs_kernel_setting(const char *name, long fallback)
{
	struct buf text = read_proc("/proc/sys/kernel/%s", name);
	long value = text.len ? strtol(buf_cstr(&text), NULL, 10) : fallback;

	buf_deinit(&text);
	return value;
}

bool procfs_has_seccomp_filter(void)
{
	struct buf text = read_proc("/proc/self/status");
	bool found = str_find(buf_str(&text), STR("\nSeccomp:\t2"));

	buf_deinit(&text);
	return found;
}

uint64_t procfs_system_time_ns(uint32_t pid)
{
	struct buf text = read_proc("/proc/%" PRIu32 "/stat", pid);
	const char *name_end = str_find_last_char(buf_str(&text), ')');
	struct str rest =
		name_end ? str_trim(str_between(name_end + 1, str_end(buf_str(&text)))) : STR("");
	uint64_t ticks = 0, value;

	for (int field = 0; field <= STAT_CHILDREN_SYSTEM_TIME; field++) {
		if (str_to_u64(str_split(&rest, ' '), &value) &&
		    (field == STAT_SYSTEM_TIME || field == STAT_CHILDREN_SYSTEM_TIME))
			ticks += value;
	}
	buf_deinit(&text);
	return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

struct build_id procfs_kernel_build_id(void)
{
	struct buf notes = read_proc("/sys/kernel/notes");
	struct cursor cur = { .rest = buf_str(&notes) };
	struct build_id id = { 0 };

	while (cur.rest.len && !cur.failed) {
		uint64_t name_len = cursor_u32(&cur), len = cursor_u32(&cur),
			 type = cursor_u32(&cur);
		struct str name = cursor_items(&cur, (name_len + 3) / 4, 4);
		struct str bytes = cursor_items(&cur, (len + 3) / 4, 4);

		if (!cur.failed && type == NT_GNU_BUILD_ID && str_equal(name, STR("GNU\0")) &&
		    len <= sizeof(id.bytes)) {
			id.len = (uint8_t)len;
			memcpy(id.bytes, bytes.ptr, len);
		}
	}
	buf_deinit(&notes);
	return id;
}

void procfs_report_comm(uint32_t pid, uint32_t tid, event_handler *handle, void *context)
{
	struct buf text = read_proc("/proc/%" PRIu32 "/task/%" PRIu32 "/comm", pid, tid);
	struct event event = {
		.kind = EVENT_COMM, .pid = pid, .tid = tid, .comm.name = buf_str(&text)
	};

	if (str_cut_suffix(&event.comm.name, STR("\n")))
		handle(context, &event);
	buf_deinit(&text);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
bool procfs_parse_executable_map(struct str line, struct map_event *map)
{
	uint64_t end;

	if (!str_hex_to_u64(str_split(&line, '-'), &map->start) ||
	    !str_hex_to_u64(str_split(&line, ' '), &end) ||
	    !str_find_char(str_split(&line, ' '), 'x') ||
	    !str_hex_to_u64(str_split(&line, ' '), &map->file_offset))
		return false;
	str_split(&line, ' ');
	map->len = end - map->start;
	if (!str_to_u64(str_split(&line, ' '), &map->identity.inode))
		return false;
	map->path = str_trim_left(line);
	return true;
}

void procfs_report_maps(uint32_t pid, event_handler *handle, void *context)
{
	struct buf text = read_proc("/proc/%" PRIu32 "/maps", pid);

	for (struct str rest = buf_str(&text); rest.len;) {
		struct event event = { .kind = EVENT_MAP, .pid = pid, .tid = pid, .map = { 0 } };

		if (procfs_parse_executable_map(str_split(&rest, '\n'), &event.map))
			handle(context, &event);
	}
	buf_deinit(&text);
}

void procfs_touch_memory(uint32_t tid, uint64_t addr, size_t len)
{
	struct iovec local = { xmalloc(len), len };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
	struct iovec remote = { (void *)(uintptr_t)addr, len };

	process_vm_readv((pid_t)tid, &local, 1, &remote, 1, 0);
	free(local.iov_base);
}
