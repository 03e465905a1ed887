#include "flamegraph/model/palette_map.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/strtab.h"
#include "lib/input/input.h"
#include "lib/io/output.h"

struct entry {
	struct str name;
	color color;
};

struct map {
	struct strtab names;
	VEC(struct entry) entries; /* by the name's id */
	struct buf notes; /* a title and comments, which are written back above the entries */
};

/* Returns the name's colour, which is the one given if the name is new. */
static color remember(struct map *map, struct str name, color fresh)
{
	uint32_t id = strtab_intern(&map->names, name);

	if (id == map->entries.count)
		vec_push(&map->entries, (struct entry){ strtab_get(&map->names, id), fresh });
	return map->entries.items[id].color;
}

static bool read_entry(struct map *map, struct str line)
{
	/* The last arrow, because a name may be "operator->". */
	const char *tip = str_find_last_char(line, '>');
	color known;

	if (!tip || tip == line.ptr || tip[-1] != '-' ||
	    !color_parse(str_trim(str_between(tip + 1, str_end(line))), &known))
		return false;
	remember(map, str_trim(str_between(line.ptr, tip - 1)), known);
	return true;
}

static bool is_comment(struct str line)
{
	return str_starts_with(str_trim_left(line), STR("#"));
}

/* Any other line would be lost when the file is written again. */
static int refuse(const struct input *in, struct str line, struct error *err)
{
	error_format(err, "expected NAME->rgb(R,G,B), not \"%.*s\"; fix the line or remove it",
		     STR_BRIEF(line));
	return input_locate_error(in, err);
}

static int read_lines(struct map *map, struct input *in, struct error *err)
{
	struct error if_no_entry = { "" };
	struct str line;
	int status;

	input_hold(in);
	while ((status = input_line(in, &line, err)) > 0) {
		if (!line.len || read_entry(map, line))
			continue;
		if (!is_comment(line) && (map->entries.count || str_find(line, STR("->"))))
			return refuse(in, line, err);
		/* It is a title only if entries follow. */
		if (!is_comment(line) && !*if_no_entry.text)
			refuse(in, line, &if_no_entry);
		buf_add(&map->notes, line);
		buf_add_char(&map->notes, '\n');
	}
	if (status == 0 && !map->entries.count && *if_no_entry.text)
		return error_set(err, "%s", if_no_entry.text);
	return status;
}

static int read_map(struct map *map, const char *path, struct error *err)
{
	struct input in;

	if (access(path, F_OK) < 0 && errno == ENOENT)
		return 0;
	if (input_open(&in, path, true, err) < 0)
		return -1;

	int status = read_lines(map, &in, err);
	input_close(&in);
	return status;
}

static int compare_entries(const void *a, const void *b)
{
	return str_compare(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

static int write_map(struct map *map, const char *path, struct error *err)
{
	struct output out;

	if (output_open(&out, path, err) < 0)
		return -1;
	output_write(&out, buf_str(&map->notes));
	vec_sort(&map->entries, compare_entries);
	vec_foreach (entry, &map->entries) {
		output_write(&out, entry->name);
		buf_printf(&out.buf, "->rgb(%u,%u,%u)\n", color_channel(entry->color, 0),
			   color_channel(entry->color, 1), color_channel(entry->color, 2));
	}
	return output_commit(&out, err);
}

int palette_map_apply(const char *path, struct name *names, size_t count, struct error *err)
{
	struct map map = { 0 };
	int status = read_map(&map, path, err);

	if (status == 0) {
		for (size_t i = 0; i < count; i++)
			names[i].color = remember(&map, str_trim(names[i].raw), names[i].color);
		status = write_map(&map, path, err);
	}
	strtab_deinit(&map.names);
	vec_deinit(&map.entries);
	buf_deinit(&map.notes);
	return status;
}
