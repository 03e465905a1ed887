#include "filters/pexport/callgrind_files.h"

void callgrind_files_init(struct callgrind_files *files, const struct outline *outline)
{
	*files = (struct callgrind_files){ 0 };
	vec_foreach (text, &outline->names) {
		struct export_frame frame = export_split(*text);

		if (frame.file.len)
			continue;

		uint32_t id = strtab_intern(&files->placeless, frame.name);
		vec_extend(&files->module_counts, (size_t)id + 1);
		files->module_counts.items[id]++;
	}
}

void callgrind_files_deinit(struct callgrind_files *files)
{
	strtab_deinit(&files->plain_paths);
	vec_deinit(&files->spellings);
	strtab_deinit(&files->placeless);
	vec_deinit(&files->module_counts);
	buf_deinit(&files->text);
}

/* Adds the path without "." and "dir/..". Past a symbolic link, that may lead to no file. */
static void add_plain_path(struct buf *plain, struct str path)
{
	size_t depth = 0;

	buf_add_char(plain, str_starts_with(path, STR("/")) ? '/' : '.');
	while (path.len) {
		struct str part = str_split(&path, '/');
		bool goes_up = str_equal(part, STR(".."));

		if (goes_up && depth) {
			plain->len = str_find_last_char(buf_str(plain), '/') - plain->data;
			depth--;
		} else if (part.len && !str_equal(part, STR("."))) {
			buf_add_char(plain, '/');
			buf_add(plain, part);
			depth += !goes_up;
		}
	}
}

static struct str usual_spelling(struct callgrind_files *files, struct str path)
{
	add_plain_path(&files->text, path);

	uint32_t id = strtab_intern(&files->plain_paths, buf_str(&files->text));
	if (id == files->spellings.count)
		vec_push(&files->spellings, path);
	return files->spellings.items[id];
}

struct str callgrind_file_of(struct callgrind_files *files, const struct export_frame *frame)
{
	files->text.len = 0;
	if (frame->file.len)
		return usual_spelling(files, frame->file);

	uint32_t id = strtab_find(&files->placeless, frame->name);
	if (!frame->module.len || id == STRTAB_NONE || files->module_counts.items[id] == 1)
		return STR("");
	buf_add(&files->text, STR(CALLGRIND_UNKNOWN " ("));
	buf_add(&files->text, frame->module);
	buf_add_char(&files->text, ')');
	return buf_str(&files->text);
}
