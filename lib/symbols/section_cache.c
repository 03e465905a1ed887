#include "lib/symbols/section_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/vec.h"
#include "lib/io/fd.h"

#define SUFFIX ".section"
/* The program under test and the profile need room on the disk too. */
#define DISK_RESERVE (UINT64_C(1) << 30)

/* Follows the section's bytes, so a file that was cut short lacks it. */
struct trailer {
	char zeros[8]; /* end a string that the section leaves open */
	struct section_key key;
};

struct entry_name {
	char text[32 + sizeof(SUFFIX)];
};

struct entry {
	struct entry_name name;
	uint64_t size, used_ns;
};

static struct entry_name name_of(const struct section_key *key)
{
	struct entry_name name;

	snprintf(name.text, sizeof(name.text), "%016" PRIx64 "%016" PRIx64 SUFFIX, key->hash[0],
		 key->hash[1]);
	return name;
}

static bool is_private(const struct stat *st)
{
	return st->st_uid == geteuid() && !(st->st_mode & (S_IWGRP | S_IWOTH));
}

/* Takes over dir_fd, which may be -1. Under sudo, $HOME may still be another user's. */
static int enter_directory(int dir_fd, struct str name, int flags)
{
	char *text = xasprintf("%.*s", (int)name.len, name.ptr);
	struct stat st;
	int fd = -1;

	if (fstat(dir_fd, &st) == 0 && (geteuid() != 0 || st.st_uid == 0)) {
		mkdirat(dir_fd, text, S_IRWXU);
		fd = openat(dir_fd, text, flags | O_DIRECTORY | O_CLOEXEC);
	}
	if (dir_fd >= 0)
		close(dir_fd);
	free(text);
	return fd;
}

int section_cache_open(void)
{
	const char *base = getenv("XDG_CACHE_HOME");
	bool is_in_home = !base || base[0] != '/';
	struct stat st;

	if (is_in_home)
		base = getenv("HOME");
	/* A home that does not exist, such as /nonexistent, is not to be created. */
	if (!base || base[0] != '/' || (is_in_home && stat(base, &st) < 0))
		return -1;

	int fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	for (struct str rest = str_from(base); rest.len;) {
		struct str name = str_split(&rest, '/');

		if (name.len)
			fd = enter_directory(fd, name, O_PATH);
	}
	if (is_in_home)
		fd = enter_directory(fd, STR(".cache"), O_PATH);
	fd = enter_directory(fd, STR("pflame"), O_RDONLY);
	if (fd >= 0 && (fstat(fd, &st) < 0 || !is_private(&st))) {
		close(fd);
		return -1;
	}
	return fd;
}

static const char *map_entry(int fd, const struct section_key *key)
{
	struct trailer expected = { .key = *key }, found;
	struct stat st;

	if (fstat(fd, &st) < 0 || !is_private(&st) ||
	    (uint64_t)st.st_size != key->size + sizeof(found) ||
	    pread(fd, &found, sizeof(found), (off_t)key->size) != sizeof(found) ||
	    memcmp(&found, &expected, sizeof(found)) != 0)
		return NULL;

	const char *bytes = mmap(NULL, key->size + 1, PROT_READ, MAP_PRIVATE, fd, 0);
	return bytes == MAP_FAILED ? NULL : bytes;
}

const char *section_cache_map(int dir_fd, const struct section_key *key)
{
	int fd = openat(dir_fd, name_of(key).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	const char *bytes = map_entry(fd, key);
	if (bytes)
		futimens(fd, NULL);
	close(fd);
	return bytes;
}

int section_cache_begin(int dir_fd, const struct section_key *key, uint64_t cache_size_max)
{
	uint64_t size = key->size + sizeof(struct trailer);
	struct rlimit file_size;
	struct statvfs disk;

	if (size > cache_size_max || getrlimit(RLIMIT_FSIZE, &file_size) < 0 ||
	    size > file_size.rlim_cur || fstatvfs(dir_fd, &disk) < 0 ||
	    size + DISK_RESERVE > (uint64_t)disk.f_bavail * disk.f_frsize)
		return -1;

	int fd = openat(dir_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
	/* It spares the file system from reserving each block by itself. */
	if (fd >= 0)
		fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
	return fd;
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

static void remove_oldest(int dir_fd, uint64_t cache_size_max)
{
	struct dirent **files;
	int count = scandirat(dir_fd, ".", &files, NULL, NULL);
	VEC(struct entry) entries = { 0 };
	uint64_t total = 0;

	if (count < 0)
		return;
	for (int i = 0; i < count; i++) {
		struct str name = str_from(files[i]->d_name);
		struct entry entry = { 0 };
		struct stat st;

		if (name.len == sizeof(entry.name.text) - 1 && str_ends_with(name, STR(SUFFIX)) &&
		    fstatat(dir_fd, name.ptr, &st, AT_SYMLINK_NOFOLLOW) == 0) {
			memcpy(entry.name.text, name.ptr, name.len);
			entry.size = (uint64_t)st.st_size;
			entry.used_ns = timespec_ns(st.st_mtim);
			vec_push(&entries, entry);
		}
		free(files[i]);
	}
	free(files);
	vec_sort(&entries, compare_newest_first);
	vec_foreach (entry, &entries) {
		total += entry->size;
		if (total > cache_size_max)
			unlinkat(dir_fd, entry->name.text, 0);
	}
	vec_deinit(&entries);
}

const char *section_cache_commit(int dir_fd, int fd, const struct section_key *key,
				 uint64_t cache_size_max)
{
	struct trailer trailer = { .key = *key };
	const char *bytes =
		fd_write_all(fd, (struct str){ (const char *)&trailer, sizeof(trailer) }) == 0
			? map_entry(fd, key)
			: NULL;

	if (bytes) {
		char *path = xasprintf("/proc/self/fd/%d", fd);

		/* What has the name is damaged, or is another run's copy of the same bytes. */
		unlinkat(dir_fd, name_of(key).text, 0);
		linkat(AT_FDCWD, path, dir_fd, name_of(key).text, AT_SYMLINK_FOLLOW);
		remove_oldest(dir_fd, cache_size_max);
		free(path);
	}
	close(fd);
	return bytes;
}
