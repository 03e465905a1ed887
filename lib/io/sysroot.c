#include "lib/io/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/io/fd.h"
#include "lib/io/syscalls.h"

/* RESOLVE_IN_ROOT, which came with openat2() in Linux 5.6. */
#define IN_ROOT 0x10

int open_in_root(const char *root, const char *path, int flags)
{
	struct {
		uint64_t flags, mode, resolve;
	} how = { .flags = (uint64_t)flags | O_CLOEXEC, .resolve = IN_ROOT };
	int root_fd = open(root, O_PATH | O_CLOEXEC);

	if (root_fd < 0)
		return -1;

	int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	/* Before Linux 5.6, and under some seccomp filters, absolute links lead out of the root. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		fd = openat(root_fd, path + strspn(path, "/"), flags | O_CLOEXEC);

	int cause = errno;
	close(root_fd);
	errno = cause;
	return fd;
}

char *path_in_sysroot(const char *sysroot, const char *tail)
{
	char *path = xasprintf("%s%s%s", sysroot, *tail == '/' ? "" : "/", tail);
	int fd = open_in_root(sysroot, tail, O_PATH);
	struct stat inside, plain;

	if (fd >= 0 && fstat(fd, &inside) == 0 &&
	    (stat(path, &plain) < 0 || !is_same_file(&plain, &inside))) {
		char *link = xasprintf("/proc/self/fd/%d", fd);

		free(path);
		path = xrealpath(link);
		free(link);
	}
	if (fd >= 0)
		close(fd);
	return path;
}
