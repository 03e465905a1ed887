#include "record/import/oprofile/oprofile_tree.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/io/fd.h"

#define ARCHIVE_SESSION "/var/lib/oprofile/samples/current"
#define LOST_COUNT_MAX ((uint64_t)1 << 40)

static bool exists(const char *directory, const char *middle, const char *name)
{
	char *path = xasprintf("%s%s/%s", directory, middle, name);
	bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

/* What leads from the directory to the sample files, or NULL. */
static const char *find_way(const char *directory)
{
	static const char *const ways[] = { "/current", "/samples/current",
					    "/oprofile_data/samples/current", ARCHIVE_SESSION };

	if (exists(directory, "", "{root}") || exists(directory, "", "{kern}"))
		return "";
	for (size_t i = 0; i < ARRAY_LEN(ways); i++) {
		if (exists(directory, ways[i], "."))
			return ways[i];
	}
	return NULL;
}

bool oprofile_tree_exists(const char *directory)
{
	return find_way(directory) != NULL;
}

/* 0 unless the file holds just a number. */
static uint64_t read_count(const char *path)
{
	int fd = open_regular_file(path);
	char text[32];
	ssize_t len = fd < 0 ? -1 : fd_read(fd, text, sizeof(text));
	struct str rest = { text, len > 0 ? (size_t)len : 0 };
	uint64_t count;

	if (fd >= 0)
		close(fd);
	return str_to_u64(str_trim(str_split(&rest, '\n')), &count) && count < LOST_COUNT_MAX
		       ? count
		       : 0;
}

/* operf and the old kernel driver both keep a file for each cause. "bt" counts frames instead. */
static void add_statistic(struct oprofile_tree *tree, const FTSENT *entry, struct str below)
{
	if (str_starts_with(below, STR("throttled/")))
		tree->was_throttled = true;
	else if (strstr(entry->fts_name, "lost") && !strstr(entry->fts_name, "bt_"))
		tree->lost += read_count(entry->fts_path);
}

static int add_entry(struct oprofile_tree *tree, const FTSENT *entry, size_t root_len,
		     struct error *err)
{
	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
		return error_set(err, "%s: cannot read: %s", entry->fts_path,
				 strerror(entry->fts_errno));
	if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || !entry->fts_level)
		return 0;

	struct str path = arena_copy_str(&tree->arena, str_from(entry->fts_path));
	struct str below = str_skip(path, root_len + 1);
	struct oprofile_file file = { .path = path.ptr };
	struct stat st;

	if (stat(file.path, &st) < 0 || !S_ISREG(st.st_mode))
		diag_warn("%s: skipped, as it is not a regular file", file.path);
	else if (str_cut_prefix(&below, STR("stats/")))
		add_statistic(tree, entry, below);
	else if (oprofile_name_parse(below, &file.name))
		vec_push(&tree->files, file);
	else if (str_find(below, STR("/{dep}/")) && !str_ends_with(below, STR(".jo")))
		diag_warn("%s: skipped, as it is not named as sample files are", file.path);
	return 0;
}

/* Links to directories are not followed: they could loop, or count samples twice. */
static int list_files(struct oprofile_tree *tree, char *root, struct error *err)
{
	FTS *walk = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     NULL);
	int status = walk ? 0 : error_set(err, "%s: cannot read: %s", root, strerror(errno));

	for (FTSENT *entry; status == 0 && (entry = fts_read(walk));)
		status = add_entry(tree, entry, strlen(root), err);
	if (walk)
		fts_close(walk);
	return status;
}

static int compare_files(const void *left, const void *right)
{
	const struct oprofile_file *a = left, *b = right;
	int order = a->name.has_arcs - b->name.has_arcs;

	if (!order)
		order = str_compare(a->name.spec, b->name.spec);
	return order ? order : strcmp(a->path, b->path);
}

static int read_files(struct oprofile_tree *tree, const char *root, struct error *err)
{
	uint64_t total = 0;

	if (!tree->files.count && exists(root, "/..", "operf.data"))
		return error_set(
			err,
			"%s: there are no sample files, as operf did not finish; give -i the operf.data beside it",
			root);
	vec_sort(&tree->files, compare_files);
	vec_foreach (file, &tree->files) {
		if (oprofile_table_read(&file->table, file->path,
					file->name.has_arcs ? NULL : &total, err) < 0)
			return -1;
	}
	return 0;
}

int oprofile_tree_read(struct oprofile_tree *tree, const char *directory, struct error *err)
{
	const char *way = find_way(directory);
	struct str top = str_from(directory);

	*tree = (struct oprofile_tree){ 0 };
	if (!way)
		return error_set(err, "%s: this directory holds no OProfile session", directory);
	while (str_cut_suffix(&top, STR("/")))
		continue;

	char *root = xasprintf("%.*s%s", (int)top.len, top.ptr, top.len || *way ? way : "/.");
	tree->is_archive = strcmp(way, ARCHIVE_SESSION) == 0;
	tree->has_operf_log = exists(root, "/..", "operf.log");

	int status = list_files(tree, root, err) < 0 ? -1 : read_files(tree, root, err);
	free(root);
	return status;
}

void oprofile_tree_deinit(struct oprofile_tree *tree)
{
	vec_foreach (file, &tree->files)
		oprofile_table_deinit(&file->table);
	vec_deinit(&tree->files);
	arena_deinit(&tree->arena);
}
