/* --path-map, the search for a source file, and the showing of its lines. */
#include "lib/input/source.h"
#include "tests/fuzz/fuzz.h"

static void look_below_sysroot(struct str path)
{
	struct search search = { 0 };
	struct buf below = { 0 };
	struct source source;

	vec_push(&search.dirs, FUZZ_SYSROOT);
	buf_add(&below, STR(FUZZ_SYSROOT "/"));
	buf_add(&below, path);
	source_init(&source, buf_str(&below), &search);
	fuzz_check(source.path || (source.why_not && !source.lines.count));
	source_deinit(&source);
	buf_deinit(&below);
	search_deinit(&search);
}

/* The first line is a map, the second a path, and the rest is code. */
static void find_source(struct str input, const struct fuzz_entry *entry)
{
	char *map = str_dup(str_split(&input, '\n'));
	struct str path = str_split(&input, '\n');
	struct search search = { 0 };
	struct error err = { "" };
	struct buf mapped = { 0 }, shown = { 0 };

	if (option_path_map(map, &search.maps, &err) < 0)
		fuzz_check(err.text[0]);
	source_add_mapped(&mapped, path, &search.maps);
	fuzz_check(search.maps.count || str_equal(buf_str(&mapped), path));
	if (!str_find(buf_str(&mapped), STR("..")))
		look_below_sysroot(buf_str(&mapped));
	source_add_code(&shown, input);
	for (size_t i = 0; i < shown.len; i++)
		fuzz_check((uint8_t)shown.data[i] >= ' ');
	buf_deinit(&shown);
	buf_deinit(&mapped);
	search_deinit(&search);
	free(map);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "sources", "", find_source },
	{ 0 },
};
