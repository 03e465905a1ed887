#include "lib/source.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "lib/diag.h"
#include "lib/input.h"
#include "lib/terminal.h"

#define TAB_COLUMNS 8
#define SOURCE_SIZE_MAX ((size_t)64 << 20)

static bool read_lines(struct source *source, const char *path)
{
	struct error err;
	struct input in;
	struct str line;
	size_t size = 0;
	int status;

	if (input_open(&in, path, false, &err) < 0)
		return false;
	stream_hide_progress(in.stream);
	while ((status = input_line(&in, &line, &err)) > 0 &&
	       (size += line.len + sizeof(line)) <= SOURCE_SIZE_MAX)
		vec_push(&source->lines, arena_copy_str(&source->arena, line));
	input_close(&in);
	if (status != 0)
		source->lines.count = 0;
	return status == 0;
}

static bool try_path(struct source *source, struct str dir, struct str file)
{
	char *path = xasprintf("%.*s%s%.*s", (int)dir.len, dir.ptr,
			       dir.len && !str_ends_with(dir, STR("/")) ? "/" : "", (int)file.len,
			       file.ptr);
	struct stat st;

	/* The files in /proc that block when read are regular, but have no size. */
	if (stat(path, &st) < 0) {
		if (errno == EACCES)
			source->why_not = "cannot be read";
	} else if (!S_ISREG(st.st_mode) || !st.st_size) {
		source->why_not = S_ISREG(st.st_mode) ? "is empty" : "is not a regular file";
	} else if (read_lines(source, strcmp(path, "-") == 0 ? "./-" : path)) {
		source->path = path;
		return true;
	} else {
		source->why_not = "cannot be read";
	}
	free(path);
	return false;
}

/* Tries the whole path under each directory, and then shorter and shorter ends of it. */
static bool try_dirs(struct source *source, struct str path, const string_list *dirs)
{
	for (; path.len; str_split(&path, '/')) {
		vec_foreach (dir, dirs) {
			if (path.ptr[0] != '/' && try_path(source, str_from(*dir), path))
				return true;
		}
	}
	return false;
}

static bool try_anywhere(struct source *source, struct str path, const string_list *dirs)
{
	if (str_starts_with(path, STR("/")))
		return try_path(source, STR(""), path) || try_dirs(source, path, dirs);
	return try_dirs(source, path, dirs) || try_path(source, STR(""), path);
}

/* Applies the first map whose OLD is whole leading components of the path. */
static void add_mapped(struct buf *mapped, struct str path, const string_list *maps)
{
	vec_foreach (map, maps) {
		struct str new = str_from(*map), old = str_split(&new, '='), rest = path;

		str_cut_suffix(&old, STR("/"));
		if (!str_cut_prefix(&rest, old) || (rest.len && rest.ptr[0] != '/'))
			continue;
		if (!new.len || str_ends_with(new, STR("/")))
			str_cut_prefix(&rest, STR("/"));
		buf_add(mapped, new);
		path = rest;
		break;
	}
	buf_add(mapped, path);
}

void source_init(struct source *source, struct str recorded_path, const struct search *search)
{
	struct buf path = { 0 };

	*source = (struct source){ .why_not = "was not found" };
	if (recorded_path.len >= PATH_MAX || str_find_char(recorded_path, '\0'))
		return;
	add_mapped(&path, recorded_path, &search->maps);
	try_anywhere(source, buf_str(&path), &search->dirs);
	buf_deinit(&path);
}

void source_deinit(struct source *source)
{
	free(source->path);
	vec_deinit(&source->lines);
	arena_deinit(&source->arena);
}

void source_add_code(struct buf *text, struct str code)
{
	for (size_t column = 0; code.len;) {
		const char *tab = str_find_char(code, '\t');
		struct str piece = str_split(&code, '\t');

		utf8_add_printable(text, piece);
		column += terminal_narrow_columns(piece);
		for (size_t stop = (column / TAB_COLUMNS + 1) * TAB_COLUMNS; tab && column < stop;
		     column++)
			buf_add_char(text, ' ');
	}
}

void source_warn_of_missing(size_t file_count)
{
	diag_warn(
		"found no source for %zu file%s; say where to look with --source-dir DIR or --path-map OLD=NEW",
		file_count, file_count == 1 ? "" : "s");
}

int option_source_dir(const char *value, void *target, struct error *err)
{
	struct stat st;

	if (stat(value, &st) < 0)
		return error_set(err, "%s", strerror(errno));
	if (!S_ISDIR(st.st_mode))
		return error_set(err, "expected a directory");
	return option_append(value, target, err);
}

int option_path_map(const char *value, void *target, struct error *err)
{
	if (!strchr(value, '=') || *value == '=')
		return error_set(err, "expected OLD=NEW, such as /build/app=.");
	return option_append(value, target, err);
}

void search_deinit(struct search *search)
{
	vec_deinit(&search->dirs);
	vec_deinit(&search->maps);
}
