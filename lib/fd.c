#include "lib/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_SIZE (1 << 20)
#define READ_SIZE STEP_SIZE_KIB(64)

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

int read_whole_file(const char *path, struct buf *buf)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return -1;
	while ((got = fd_read(fd, buf_reserve(buf, READ_SIZE), READ_SIZE)) > 0)
		buf->len += got;

	int cause = errno;
	close(fd);
	errno = cause;
	return got < 0 ? -1 : 0;
}

int open_regular_file(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return -1;
	if (!S_ISREG(st.st_mode)) {
		errno = EINVAL;
		return -1;
	}
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}
