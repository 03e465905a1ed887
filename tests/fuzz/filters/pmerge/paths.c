/* The lists that pmerge --files-from reads. */
#include "filters/pmerge/paths.h"
#include "tests/fuzz/fuzz.h"

static void read_list(struct str input, const struct fuzz_entry *entry)
{
	struct paths paths = { 0 };
	struct error err = { "" };

	if (paths_add_listed(&paths, fuzz_file(input), &err) < 0)
		fuzz_check(err.text[0]);
	vec_foreach (path, &paths.list)
		fuzz_check(**path && !strchr(*path, '\n'));
	paths_deinit(&paths);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "file-list", "", read_list },
	{ 0 },
};
