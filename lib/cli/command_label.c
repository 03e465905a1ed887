#include "lib/cli/command_label.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/host.h"
#include "lib/cli/command_line.h"

/* A compiler is also given its outputs, its plugins and temporary files with random names. */
enum rank {
	RANK_NONE,
	RANK_ABSOLUTE,
	RANK_RELATIVE,
	RANK_SOURCE,
};

static bool is_among(struct str word, const char *list)
{
	for (struct str rest = str_from(list); rest.len;) {
		if (str_equal(word, str_split(&rest, ' ')))
			return true;
	}
	return false;
}

static struct str extension_of(struct str name)
{
	const char *dot = str_find_last_char(name, '.');

	return dot ? str_between(dot + 1, str_end(name)) : STR("");
}

static enum rank rank_of(struct str word, const char *cwd, const char *root)
{
	struct stat st;

	if (!command_line_find_file(word, cwd, root, &st) || S_ISDIR(st.st_mode))
		return RANK_NONE;
	if (is_among(
		    extension_of(str_basename(word)),
		    "c cc cpp cxx c++ C cppm m mm cu S rs go zig swift f f90 F90 adb java kt scala "
		    "py js mjs cjs ts rb pl t php lua tcl sh bash awk R jl"))
		return RANK_SOURCE;
	if (!str_starts_with(word, STR("/")))
		return RANK_RELATIVE;
	return str_starts_with(word, STR("/tmp/")) ||
			       str_starts_with(word, str_from(host_temporary_directory())) ||
			       str_starts_with(word, STR("/dev/"))
		       ? RANK_NONE
		       : RANK_ABSOLUTE;
}

/* Many projects have a main.c or a src/lib.rs. */
static bool says_little(struct str tail)
{
	struct str first = str_split(&tail, '/');

	return is_among(str_split(&first, '.'), "src main lib mod build index __main__");
}

/* The shortest end of the path that tells something, and that no other file has been given. */
static struct str choose_name(struct command_labels *labels, struct str path)
{
	uint32_t file = strtab_intern(&labels->paths, path);

	for (struct str before = path;;) {
		const char *slash = str_find_last_char(before, '/');
		struct str tail = slash ? str_between(slash + 1, str_end(path)) : path;

		if (!slash || !says_little(tail)) {
			uint32_t name = strtab_intern(&labels->names, tail);

			if (name == labels->path_of_name.count)
				vec_push(&labels->path_of_name, file);
			if (!slash || labels->path_of_name.items[name] == file)
				return tail;
		}
		before = str_between(path.ptr, slash);
	}
}

/* A relative path gets the working directory before it, which is all that tells two apart. */
static void add_full_path(struct buf *path, struct str word, const char *cwd)
{
	char directory[4096];
	ssize_t len =
		str_starts_with(word, STR("/")) ? 0 : readlink(cwd, directory, sizeof(directory));

	if (len > 0)
		buf_printf(path, "%.*s/", (int)len, directory);
	while (str_cut_prefix(&word, STR("./")))
		continue;
	buf_add(path, word);
}

void command_label_add(struct command_labels *labels, struct buf *label, struct str argv,
		       const char *cwd, const char *root)
{
	struct str program = str_split(&argv, '\0'), best = STR("");
	enum rank best_rank = RANK_NONE;
	struct buf path = { 0 };
	struct stat st;

	if (!command_line_find_file(program, cwd, root, &st))
		program = command_line_program(program);
	buf_add(label, str_basename(program));
	while (label->len && argv.len && best_rank != RANK_SOURCE) {
		struct str word = str_split(&argv, '\0');
		enum rank rank = rank_of(word, cwd, root);

		if (rank > best_rank) {
			best = word;
			best_rank = rank;
		}
	}
	if (best.len) {
		add_full_path(&path, best, cwd);
		buf_add_char(label, ' ');
		buf_add(label, choose_name(labels, buf_str(&path)));
	}
	buf_deinit(&path);
	if (label->len <= COMMAND_LABEL_LEN_MAX)
		return;
	/* Cut between two UTF-8 characters. */
	for (label->len = COMMAND_LABEL_LEN_MAX;
	     label->len && (label->data[label->len] & 0xc0) == 0x80;)
		label->len--;
}

void command_labels_deinit(struct command_labels *labels)
{
	strtab_deinit(&labels->names);
	strtab_deinit(&labels->paths);
	vec_deinit(&labels->path_of_name);
}
