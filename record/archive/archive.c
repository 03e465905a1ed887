#include "record/archive/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/base/human.h"
#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"
#include "record/archive/store.h"

struct archive_file archive_file_from_fd(int fd)
{
	struct archive_file file = { .bytes = STR("") };

	if (fd >= 0 && fstat(fd, &file.st) == 0)
		file.bytes = elf_view_map(fd);
	return file;
}

struct archive_file archive_file_take(int fd)
{
	struct archive_file file = archive_file_from_fd(fd);

	if (fd >= 0)
		close(fd);
	return file;
}

static int open_directory(const char *dir, struct error *err)
{
	struct stat st, root;
	int fd = store_open(dir);

	if (fd < 0 || faccessat(AT_FDCWD, dir, W_OK | X_OK, AT_EACCESS) < 0)
		error_format(err, "%s: cannot archive there: %s", dir, strerror(errno));
	else if (fstat(fd, &st) == 0 && stat("/", &root) == 0 && is_same_file(&st, &root))
		error_format(
			err,
			"%s: an archive there would replace this machine's own files; name a new directory",
			dir);
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

int archive_prepare(const char *dir, struct error *err)
{
	int fd = open_directory(dir, err);

	return fd < 0 ? -1 : close(fd);
}

void archive_init(struct archive *archive, const char *dir, const struct debug_search *search)
{
	*archive = (struct archive){ .dir = dir, .search = search };
	archive->fd = open_directory(dir, &archive->failure);
}

static void print_summary(const struct archive *archive)
{
	struct buf line = { 0 };

	human_count(&line, archive->file_count);
	buf_printf(&line, " file%s of ", archive->file_count == 1 ? "" : "s");
	human_count(&line, archive->size);
	diag_warn("%s bytes archived; read the profile with --sysroot %s", buf_cstr(&line),
		  archive->dir);
	buf_deinit(&line);
	if (archive->missing_count == 1)
		diag_warn("not archived, as the file that ran was not found: %s",
			  archive->first_missing);
	else if (archive->missing_count)
		diag_warn("not archived, as the files that ran were not found: %s and %" PRIu64
			  " more",
			  archive->first_missing, archive->missing_count - 1);
}

int archive_finish(struct archive *archive, struct error *err)
{
	bool has_failed = archive->failure.text[0];

	if (has_failed)
		*err = archive->failure;
	else
		print_summary(archive);
	if (archive->fd >= 0)
		close(archive->fd);
	path_list_deinit(&archive->unidentified);
	free(archive->first_missing);
	return has_failed ? -1 : 0;
}

static void note_failure(struct archive *archive, const char *path)
{
	int cause = errno;

	if (!archive->failure.text[0])
		error_format(&archive->failure, "%s: cannot archive %s: %s%s", archive->dir, path,
			     strerror(cause),
			     cause == ENOTDIR || cause == ELOOP
				     ? "; links are not followed there, so name a new directory"
				     : "");
}

/* The caller frees it. */
static char *path_by_id(const struct build_id *id, const char *suffix)
{
	struct buf path = { 0 };

	buf_add(&path, STR(SYSTEM_DEBUG_DIR));
	debug_add_build_id_path(&path, id);
	buf_printf(&path, "%s", suffix);
	return path.data;
}

/* Another build at that path stays in the tree, where profiles find it by its id. */
static void move_aside(struct archive *archive, const struct store_place *from,
		       const struct build_id *id)
{
	char *path = path_by_id(id, "");
	struct store_place to = store_find(archive->fd, path);

	if (to.dir_fd < 0 || renameat(from->dir_fd, from->name, to.dir_fd, to.name) < 0)
		note_failure(archive, path);
	store_place_deinit(&to);
	free(path);
}

static void note_missing(struct archive *archive, const char *path)
{
	if (!archive->missing_count++)
		archive->first_missing = xstrdup(path);
}

void archive_add_plain(struct archive *archive, const char *path, struct archive_file file)
{
	if (archive->fd < 0 || !file.bytes.len)
		return;
	if (is_mostly_holes(&file.st)) {
		diag_warn("%s: not archived, as it is mostly holes", path);
		return;
	}

	struct store_place place = store_find(archive->fd, path);
	if (place.dir_fd < 0)
		note_failure(archive, path);

	struct archive_file old = archive_file_take(store_open_old(&place));
	struct build_id id = elf_view_build_id(file.bytes), old_id = elf_view_build_id(old.bytes);
	bool is_same_build = id.len && build_id_equal(&id, &old_id);
	/* Of two copies of a build, the larger is the less stripped. */
	bool is_there = str_equal(old.bytes, file.bytes) ||
			(is_same_build && old.bytes.len > file.bytes.len);

	if (old_id.len && !is_same_build)
		move_aside(archive, &place, &old_id);
	if (is_there || store_write(&place, file.bytes, file.st.st_mode ? &file.st : NULL) == 0) {
		archive->file_count++;
		archive->size += file.bytes.len;
	} else if (errno == EFAULT) {
		/* The file was cut short after it was mapped. */
		note_missing(archive, path);
	} else {
		note_failure(archive, path);
	}
	elf_view_unmap(old.bytes);
	store_place_deinit(&place);
}

static bool is_reserved(const struct archive *archive, const char *path)
{
	vec_foreach (known, &archive->unidentified) {
		if (strcmp(*known, path) == 0)
			return true;
	}
	return false;
}

/* Readers could not tell which of the two is meant, and would name both from one. */
static void withdraw_if_other(struct archive *archive, const char *path, struct str bytes)
{
	struct store_place place = store_find(archive->fd, path);
	struct archive_file old = archive_file_take(store_open_old(&place));

	if (old.bytes.len && !str_equal(old.bytes, bytes)) {
		unlinkat(place.dir_fd, place.name, 0);
		archive->file_count--;
		archive->size -= old.bytes.len;
		diag_warn(
			"%s: not archived, as several files ran at this path and no build id tells them apart; link them with --build-id",
			path);
	}
	elf_view_unmap(old.bytes);
	store_place_deinit(&place);
}

void archive_add_binary(struct archive *archive, const char *path, const struct build_id *id,
			struct archive_file file)
{
	struct build_id own = elf_view_build_id(file.bytes);

	if (!elf_view_is_elf(file.bytes) || (id->len && !build_id_matches(&own, id))) {
		note_missing(archive, path);
	} else if (!is_reserved(archive, path)) {
		archive_add_plain(archive, path, file);
		if (!id->len)
			vec_push(&archive->unidentified, xstrdup(path));
	} else if (id->len) {
		char *other = path_by_id(id, "");

		archive_add_plain(archive, other, file);
		free(other);
	} else {
		withdraw_if_other(archive, path, file.bytes);
	}
}

/* Takes over the paths. The file must have the id, or if there is none, tell more than the binary.
 */
static struct archive_file open_first(path_list paths, const struct build_id *id, struct str binary)
{
	struct archive_file file = { .bytes = STR("") };

	for (size_t i = 0; i < paths.count && !file.bytes.len; i++) {
		file = archive_file_take(open_regular_file(paths.items[i]));

		struct build_id own = elf_view_build_id(file.bytes);
		if (binary.len ? !elf_view_may_describe(file.bytes, binary)
			       : !build_id_equal(&own, id)) {
			elf_view_unmap(file.bytes);
			file.bytes = STR("");
		}
	}
	path_list_deinit(&paths);
	return file;
}

static void add_by_id(struct archive *archive, const struct build_id *id, struct archive_file file)
{
	char *path = path_by_id(id, ".debug");

	archive_add_plain(archive, path, file);
	free(path);
}

static void add_shared_dwarf(struct archive *archive, const char *path, struct str dwarf)
{
	struct build_id id;
	const char *link = elf_view_shared_link(dwarf, &id);

	if (!link)
		return;

	struct archive_file file = open_first(
		debug_search_shared_paths(archive->search, &id, path, link), &id, STR(""));
	add_by_id(archive, &id, file);
	elf_view_unmap(file.bytes);
}

void archive_add_debug_file(struct archive *archive, const char *path, struct str binary,
			    struct archive_file debug_file)
{
	struct build_id id = elf_view_build_id(binary.len ? binary : debug_file.bytes);
	const char *link = elf_view_debug_link(binary);
	struct archive_file file = debug_file;

	if (!file.bytes.len && binary.len)
		file = open_first(debug_search_paths(archive->search, &id, path, link), &id,
				  binary);
	if (id.len) {
		add_by_id(archive, &id, file);
	} else if (link) {
		char *beside = xasprintf("%s/../.debug/%s", path, str_basename(str_from(link)).ptr);

		archive_add_plain(archive, beside, file);
		free(beside);
	}
	add_shared_dwarf(archive, path, file.bytes.len ? file.bytes : binary);
	if (!debug_file.bytes.len)
		elf_view_unmap(file.bytes);
}

void archive_add_vdso(struct archive *archive, struct str image)
{
	archive_add_plain(archive, ARCHIVE_VDSO, (struct archive_file){ .bytes = image });
}

void archive_add_kallsyms(struct archive *archive, struct str text)
{
	archive_add_plain(archive, ARCHIVE_KALLSYMS, (struct archive_file){ .bytes = text });
}
