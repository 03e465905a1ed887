#include "filters/pmerge/memory_limit.h"

#include <sys/resource.h>

#include "lib/base/host.h"
#include "lib/base/mem.h"
#include "lib/io/fd.h"

/* Arrays and hash tables grow by leaps, so the peak is up to three times the stacks' own size. */
#define PART_OF_A_LIMIT 4
#define ROOM_FOR_MANY ((uint64_t)64 << 20)
/* Going to disk can double the time, and a few profiles should cost what they do in any filter. */
#define FEW_FILES 16
#define ROOM_FOR_FEW ((uint64_t)512 << 20)

static uint64_t within(uint64_t room, uint64_t limit)
{
	return room < limit / PART_OF_A_LIMIT ? room : limit / PART_OF_A_LIMIT;
}

static uint64_t process_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* A container sees its own group at the top. */
static uint64_t container_limit(const char *path)
{
	struct buf text = { 0 };
	uint64_t limit;
	bool is_read = read_whole_file(path, &text) == 0;
	struct str rest = buf_str(&text);

	if (!is_read || !str_to_u64(str_split(&rest, '\n'), &limit))
		limit = UINT64_MAX;
	buf_deinit(&text);
	return limit;
}

size_t memory_limit_for_stacks(size_t file_count)
{
	const uint64_t limits[] = {
		host_memory_size(),
		process_limit(RLIMIT_AS),
		process_limit(RLIMIT_DATA),
		container_limit("/sys/fs/cgroup/memory.max"),
		container_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
	};
	uint64_t room = file_count <= FEW_FILES ? ROOM_FOR_FEW : ROOM_FOR_MANY;

	for (size_t i = 0; i < ARRAY_LEN(limits); i++)
		room = within(room, limits[i]);
	return (size_t)room;
}
