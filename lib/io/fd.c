#include "lib/io/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define PIPE_SIZE (1 << 20)
#define READ_SIZE STEP_SIZE(64 << 10)
#define STAT_BLOCK_SIZE 512
#define HOLES_SIZE_MAX ((off_t)256 << 20)

static bool should_retry(int fd, short ready_event)
{
	if (errno == EAGAIN) {
		poll(&(struct pollfd){ .fd = fd, .events = ready_event }, 1, -1);
		return true;
	}
	return errno == EINTR;
}

ssize_t fd_read(int fd, void *data, size_t size)
{
	ssize_t got;

	do
		got = read(fd, data, size);
	while (got < 0 && should_retry(fd, POLLIN));
	return got;
}

int fd_write_all(int fd, struct str data)
{
	while (data.len) {
		ssize_t written = write(fd, data.ptr, data.len);

		if (written >= 0)
			data = str_skip(data, written);
		else if (!should_retry(fd, POLLOUT))
			return -1;
	}
	return 0;
}

void fd_widen_pipe(int fd)
{
	int size = fcntl(fd, F_GETPIPE_SZ);

	if (size >= 0 && size < PIPE_SIZE)
		fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);
}

static int read_to_end(int fd, struct buf *buf)
{
	ssize_t got;

	while ((got = fd_read(fd, buf_reserve(buf, READ_SIZE), READ_SIZE)) > 0)
		buf->len += got;
	return (int)got;
}

int fd_read_from_start(int fd, struct buf *buf)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : read_to_end(fd, buf);
}

int read_whole_file(const char *path, struct buf *buf)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -1;

	int status = read_to_end(fd, buf), cause = errno;
	close(fd);
	errno = cause;
	return status;
}

bool is_mostly_holes(const struct stat *st)
{
	return st->st_size > HOLES_SIZE_MAX && st->st_blocks < st->st_size / STAT_BLOCK_SIZE / 100;
}

/* A true binary may hold a gigabyte of zeros. Some file systems count no blocks, and no holes. */
static bool is_endless(int fd, const struct stat *st)
{
	off_t hole = st->st_size > UINT32_MAX && is_mostly_holes(st) ? lseek(fd, 0, SEEK_HOLE) : -1;

	return hole >= 0 && lseek(fd, 0, SEEK_SET) == 0 && hole < st->st_size;
}

/* Takes over fd, which may be -1. */
static int only_if_regular(int fd)
{
	struct stat st;

	if (fd < 0 || (fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && !is_endless(fd, &st)))
		return fd;
	close(fd);
	errno = EINVAL;
	return -1;
}

int open_regular_file(const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	/* Even opening a device can act on it, which O_PATH does not. */
	int handle = only_if_regular(open(path, O_PATH | O_CLOEXEC));
	char link[sizeof("/proc/self/fd/2147483647")];

	if (handle < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);

	int fd = open(link, flags);
	/* /proc may not be there. */
	if (fd < 0)
		fd = open(path, flags);

	int cause = errno;
	close(handle);
	errno = cause;
	return only_if_regular(fd);
}
