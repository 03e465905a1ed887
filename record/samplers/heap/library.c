#include "record/samplers/heap/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/base/hash.h"
#include "lib/base/host.h"
#include "lib/io/fd.h"

/* The Makefile tells the assembler where this is. */
__asm__(".pushsection .rodata\n"
	"heap_library_start:\n"
	".incbin \"preload.so\"\n"
	"heap_library_end:\n"
	".popsection");
extern const char heap_library_start[] __attribute__((visibility("hidden")));
extern const char heap_library_end[] __attribute__((visibility("hidden")));

/* Without symbolic links, as /proc shows it. */
static char installed_path[PATH_MAX];

/* Others may read it, for programs that change their user. Only its owner may put code in it. */
static const char *prepare_folder(const char *folder)
{
	struct statvfs mount;
	struct stat st;

	if (folder[0] != '/' || strpbrk(folder, " :$"))
		return "LD_PRELOAD cannot name it";
	if (mkdir(folder, 0755) == 0)
		chmod(folder, 0755);
	else if (errno != EEXIST)
		return strerror(errno);
	if (lstat(folder, &st) < 0 || statvfs(folder, &mount) < 0)
		return strerror(errno);
	if (!S_ISDIR(st.st_mode) || st.st_uid != geteuid() || st.st_mode & (S_IWGRP | S_IWOTH))
		return "another user owns it or may write to it";
	return mount.f_flag & ST_NOEXEC ? "it is mounted noexec" : NULL;
}

static const char *write_unless_there(const char *path, struct str image)
{
	struct buf found = { 0 };
	bool is_there = read_whole_file(path, &found) == 0 && str_equal(buf_str(&found), image);

	buf_deinit(&found);
	if (is_there)
		return NULL;

	char *draft = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC);
	bool has_failed = fd < 0 || fd_write_all(fd, image) < 0 || fchmod(fd, 0644) < 0 ||
			  rename(draft, path) < 0;
	const char *problem = has_failed ? strerror(errno) : NULL;

	if (has_failed && fd >= 0)
		unlink(draft);
	if (fd >= 0)
		close(fd);
	free(draft);
	return problem;
}

char *heap_library_install(struct error *err)
{
	const char *const parents[] = { host_temporary_directory(), "/tmp", "/dev/shm" };
	struct str image = { heap_library_start,
			     (uintptr_t)heap_library_end - (uintptr_t)heap_library_start };

	for (size_t i = 0; i < ARRAY_LEN(parents); i++) {
		char *folder = xasprintf("%s/pflame-%u", parents[i], (unsigned)geteuid());
		char *path = xasprintf("%s/heap-%016" PRIx64 ".so", folder, hash_str(image));
		const char *problem = prepare_folder(folder);

		if (!problem)
			problem = write_unless_there(path, image);
		if (!problem && !realpath(path, installed_path))
			problem = strerror(errno);
		if (problem && !i)
			error_format(
				err,
				"cannot put the library for --heap in %s: %s; set TMPDIR to a directory from which programs may run",
				folder, problem);
		free(folder);
		if (!problem)
			return path;
		free(path);
	}
	return NULL;
}

bool heap_library_is_at(const char *path)
{
	return strcmp(path, installed_path) == 0;
}
