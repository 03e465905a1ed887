#include "record/os/mapped_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "lib/elf/debug_search.h"
#include "lib/elf/elf_view.h"
#include "lib/io/fd.h"
#include "lib/io/sysroot.h"
#include "record/os/loaded_image.h"
#include "record/os/procfs.h"

#define PROC_PATH_SIZE 64

struct search {
	uint32_t pid;
	const struct map_event *map;
	char *name; /* the mapping's path, without " (deleted)" */
	char root[PROC_PATH_SIZE];
	bool has_other_root;
	struct mapped_file found;
};

bool mapped_path_is_anonymous(struct str path)
{
	return !path.len || path.ptr[0] == '[' || str_starts_with(path, STR("//")) ||
	       str_starts_with(path, STR("/anon_hugepage")) ||
	       str_starts_with(path, STR("/dev/zero"));
}

bool mapped_path_holds_generated_code(struct str path)
{
	if (mapped_path_is_anonymous(path))
		return !str_starts_with(path, STR("[")) || str_starts_with(path, STR("[anon")) ||
		       str_equal(path, STR("[heap]"));
	return str_starts_with(path, STR("/memfd:")) || str_starts_with(path, STR("/SYSV")) ||
	       str_starts_with(path, STR("/dev/shm/"));
}

bool mapped_file_has_inode(int fd, const struct file_identity *identity)
{
	struct stat st;
	/* File systems write an int, whatever the request's definition says. */
	union {
		uint32_t value;
		long room;
	} generation = { 0 };

	/* Overlay file systems may use an inode's high bits. */
	if (fstat(fd, &st) < 0 || (uint32_t)st.st_ino != (uint32_t)identity->inode)
		return false;
	/* A linker's new output often gets the number of the file that it has just deleted. */
	return !identity->inode_generation || ioctl(fd, FS_IOC_GETVERSION, &generation) < 0 ||
	       generation.value == (uint32_t)identity->inode_generation;
}

enum module_problem mapped_file_problem_of(int cause)
{
	if (cause == EACCES)
		return PROBLEM_FORBIDDEN;
	return cause == EINVAL ? PROBLEM_NOT_ELF : PROBLEM_MISSING;
}

static int open_regular_in_root(const struct search *search, const char *path)
{
	int handle = open_in_root(search->root, path, O_PATH);
	char link[PROC_PATH_SIZE];

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);

	int fd = open_regular_file(link), cause = errno;
	close(handle);
	errno = cause;
	return fd;
}

/* Overlays, btrfs and others show stat(2) another device than they show mappings. */
static bool shows_true_device(int fd)
{
	struct statfs fs;

	return fstatfs(fd, &fs) == 0 &&
	       (fs.f_type == TMPFS_MAGIC || fs.f_type == EXT4_SUPER_MAGIC ||
		fs.f_type == SQUASHFS_MAGIC);
}

/*
 * Inodes are numbered anew on each file system, and a snapshot keeps the numbers. So only a path
 * as the process itself sees it can vouch for a file on another device.
 */
static bool is_mapped_inode(int fd, const struct file_identity *identity, bool is_own_view)
{
	struct stat st;

	if (!identity->inode)
		return is_own_view;
	if (!mapped_file_has_inode(fd, identity) || fstat(fd, &st) < 0)
		return false;
	return !identity->device || st.st_dev == identity->device ||
	       (is_own_view && !shows_true_device(fd));
}

static enum module_problem check_file(int fd, const struct file_identity *identity, bool is_right)
{
	struct str bytes = elf_view_map(fd);
	struct build_id id = elf_view_build_id(bytes);
	bool is_elf = elf_view_is_elf(bytes);

	elf_view_unmap(bytes);
	if (identity->build_id.len)
		return build_id_matches(&id, &identity->build_id) ? PROBLEM_NONE
								  : PROBLEM_OTHER_BUILD;
	if (!is_right)
		return PROBLEM_OTHER_FILE;
	return is_elf ? PROBLEM_NONE : PROBLEM_NOT_ELF;
}

/* Takes over the path, and fd, which is what opening it gave. Returns whether it is the file. */
static bool offer(struct search *search, int fd, char *path, bool is_own_view)
{
	const struct file_identity *identity = &search->map->identity;
	struct mapped_file *found = &search->found;
	enum module_problem problem =
		fd < 0 ? mapped_file_problem_of(errno)
		       : check_file(fd, identity, is_mapped_inode(fd, identity, is_own_view));

	if (!problem)
		found->fd = fd;
	else if (fd >= 0)
		close(fd);
	if (!problem || problem > found->problem) {
		found->problem = problem;
		free(found->path);
		found->path = path;
	} else {
		free(path);
	}
	return !problem;
}

/* Takes over the path. */
static bool try_path(struct search *search, char *path, bool is_own_view)
{
	return offer(search, open_regular_file(path), path, is_own_view);
}

static bool try_in_root(struct search *search, const char *path)
{
	char *whole = xasprintf("%s%s", search->root, path);

	return offer(search, open_regular_in_root(search, path), whole, true);
}

/* The kernel's records give a path from the process's root, but /proc gives it from ours. */
static const char *name_in_root(const struct search *search)
{
	char root[PATH_MAX];
	ssize_t len = readlink(search->root, root, sizeof(root));

	return len > 1 && strncmp(search->name, root, (size_t)len) == 0 && search->name[len] == '/'
		       ? search->name + len
		       : search->name;
}

/* For root alone. By now, another file may be mapped there. */
static bool try_map_files(struct search *search)
{
	const struct map_event *map = search->map;

	return try_path(search,
			xasprintf("/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, search->pid,
				  map->start, map->start + map->len),
			true);
}

/* On an overlay, only the link's text tells the program from a library with its inode. */
static bool try_exe(struct search *search)
{
	char *link = xasprintf("/proc/%" PRIu32 "/exe", search->pid);
	char text[PATH_MAX];
	ssize_t len = readlink(link, text, sizeof(text));
	struct str name = mapped_path_plain((struct str){ text, len > 0 ? (size_t)len : 0 });

	return try_path(search, link, str_ends_with(name, str_from(search->name)));
}

static bool try_memory(struct search *search)
{
	int fd = loaded_image_open(search->pid, search->map);

	if (fd < 0)
		return false;
	if (check_file(fd, &search->map->identity, true)) {
		close(fd);
		return false;
	}
	free(search->found.path);
	search->found = (struct mapped_file){ .fd = fd, .is_from_memory = true, .debug_fd = -1 };
	return true;
}

static bool try_elsewhere(struct search *search)
{
	if (search->has_other_root &&
	    (try_in_root(search, search->name) || try_in_root(search, name_in_root(search))))
		return true;

	if (!search->map->identity.build_id.len && !search->map->identity.inode)
		return false;

	/* These reach files with no name left. That they fail says nothing about the file. */
	enum module_problem problem = search->found.problem;
	if (try_map_files(search))
		return true;
	problem = search->found.problem == PROBLEM_NOT_ELF ? PROBLEM_NOT_ELF : problem;
	if (problem != PROBLEM_NOT_ELF && (try_exe(search) || try_memory(search)))
		return true;
	search->found.problem = problem;
	return false;
}

static int open_debug_file(const struct search *search)
{
	struct str binary = elf_view_map(search->found.fd);
	struct build_id id = elf_view_build_id(binary);
	path_list paths = debug_search_paths(&(struct debug_search){ 0 }, &id, name_in_root(search),
					     elf_view_debug_link(binary));
	int fd = -1;

	for (size_t i = 0; i < paths.count && fd < 0; i++) {
		if ((fd = open_regular_in_root(search, paths.items[i])) < 0)
			continue;

		struct str file = elf_view_map(fd);
		if (!elf_view_may_describe(file, binary)) {
			close(fd);
			fd = -1;
		}
		elf_view_unmap(file);
	}
	path_list_deinit(&paths);
	elf_view_unmap(binary);
	return fd;
}

static bool leads_elsewhere(const char *path, const char *own_path)
{
	struct stat st, own;

	return stat(path, &st) == 0 && stat(own_path, &own) == 0 && !is_same_file(&st, &own);
}

struct mapped_file mapped_file_open(uint32_t pid, const struct map_event *map)
{
	struct search search = { .pid = procfs_living_id(pid),
				 .map = map,
				 .found = { .fd = -1, .debug_fd = -1 } };
	char mounts[PROC_PATH_SIZE];
	struct str name = mapped_path_plain(map->path);

	search.name = str_dup(name);
	snprintf(search.root, sizeof(search.root), "/proc/%" PRIu32 "/root", search.pid);
	snprintf(mounts, sizeof(mounts), "/proc/%" PRIu32 "/ns/mnt", search.pid);
	search.has_other_root =
		leads_elsewhere(search.root, "/") || leads_elsewhere(mounts, "/proc/self/ns/mnt");

	bool is_here = try_path(&search, xstrdup(search.name), !search.has_other_root);
	if (is_here ? search.has_other_root : try_elsewhere(&search))
		search.found.debug_fd = open_debug_file(&search);
	free(search.name);
	return search.found;
}

void mapped_file_close(struct mapped_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->debug_fd >= 0)
		close(file->debug_fd);
	free(file->path);
	*file = (struct mapped_file){ .fd = -1, .debug_fd = -1 };
}
