/* The files that pflame reads beside the stacks. */
#include "flamegraph/nameattr.h"
#include "flamegraph/palette_map.h"
#include "lib/fd.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <unistd.h>

static void read_side_files(struct str input, const struct fuzz_entry *entry)
{
	char map_path[] = "/tmp/pflame-palette-XXXXXX";
	struct nameattr table = { 0 };
	struct arena arena = { 0 };
	struct error err;
	struct name name =
		name_describe(str_take(input, input.len < 64 ? input.len : 64), NULL, &arena);

	if (nameattr_read(&table, fuzz_file(input), false, &err) == 0)
		nameattr_find(&table, STR("main"));
	nameattr_deinit(&table);

	int fd = mkstemp(map_path);
	fuzz_check(fd >= 0 && fd_write_all(fd, input) == 0);
	palette_map_apply(map_path, &name, 1, &err);
	close(fd);
	unlink(map_path);
	arena_deinit(&arena);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "side-files", "", read_side_files },
	{ 0 },
};
