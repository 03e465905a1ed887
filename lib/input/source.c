#include "lib/input/source.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "lib/base/diag.h"
#include "lib/input/input.h"
#include "lib/input/source_guard.h"
#include "lib/io/terminal.h"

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

static void refuse(struct source *source, const char *why_not, bool is_withheld)
{
	source->why_not = why_not;
	source->is_withheld = is_withheld;
}

static void try_file(struct source *source, const char *path, const struct search *search)
{
	struct stat st;

	if (stat(path, &st) < 0) {
		if (errno == EACCES)
			refuse(source, "cannot be read", false);
		return;
	}
	/* The files in /proc that block when read are regular, but have no size. */
	if (!S_ISREG(st.st_mode) || !st.st_size) {
		refuse(source, S_ISREG(st.st_mode) ? "is empty" : "is not a regular file", false);
		return;
	}

	const char *objection = source_guard_objection(path, st.st_mode, search);
	if (objection)
		refuse(source, objection, true);
	else if (read_lines(source, strcmp(path, "-") == 0 ? "./-" : path))
		source->path = xstrdup(path);
	else
		refuse(source, "cannot be read", false);
}

static bool try_path(struct source *source, struct str dir, struct str file,
		     const struct search *search)
{
	char *path = xasprintf("%.*s%s%.*s", (int)dir.len, dir.ptr,
			       dir.len && !str_ends_with(dir, STR("/")) ? "/" : "", (int)file.len,
			       file.ptr);

	try_file(source, path, search);
	free(path);
	return source->path != NULL;
}

/* Tries the whole path under each directory, and then shorter and shorter ends of it. */
static bool try_dirs(struct source *source, struct str path, const struct search *search)
{
	for (; path.len; str_split(&path, '/')) {
		vec_foreach (dir, &search->dirs) {
			if (path.ptr[0] != '/' && try_path(source, str_from(*dir), path, search))
				return true;
		}
	}
	return false;
}

static bool try_anywhere(struct source *source, struct str path, const struct search *search)
{
	if (str_starts_with(path, STR("/")))
		return try_path(source, STR(""), path, search) || try_dirs(source, path, search);
	return try_dirs(source, path, search) || try_path(source, STR(""), path, search);
}

void source_add_mapped(struct buf *mapped, struct str path, const string_list *maps)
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
	source_add_mapped(&path, recorded_path, &search->maps);
	try_anywhere(source, buf_str(&path), search);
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

void source_gaps_count(struct source_gaps *gaps, const struct source *source)
{
	if (!source->path)
		++*(source->is_withheld ? &gaps->withheld : &gaps->missing);
}

void source_gaps_warn(const struct source_gaps *gaps)
{
	if (gaps->missing)
		diag_warn(
			"found no source for %zu file%s; say where to look with --source-dir DIR or --path-map OLD=NEW",
			gaps->missing, gaps->missing == 1 ? "" : "s");
	if (gaps->withheld)
		diag_warn(
			"withheld %zu file%s that may be private or not source code; preport --by file lists all that the profile names, and --path-map FILE=FILE allows one",
			gaps->withheld, gaps->withheld == 1 ? "" : "s");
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
