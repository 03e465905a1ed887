/* Reads and writes that ride out signals, and descriptors that someone left non-blocking. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "lib/base/buf.h"

/* As read(2). */
ssize_t fd_read(int fd, void *data, size_t size);

/* Returns 0, or -1 with errno set. */
int fd_write_all(int fd, struct str data);

/* If fd is a pipe, enlarges its buffer, so that the tools at its ends take turns less often. */
void fd_widen_pipe(int fd);

/* Adds all of a small file, such as one in /proc, to buf. Returns 0, or -1 with errno set. */
int read_whole_file(const char *path, struct buf *buf);
int fd_read_from_start(int fd, struct buf *buf);

/*
 * For paths that others control. Opens only a regular file, whatever is swapped in meanwhile, and
 * none with over 4 GiB of mostly holes. -1 and errno if not: EINVAL for any other kind of file.
 */
int open_regular_file(const char *path);

/* Anyone can make a file of terabytes that takes no room. */
bool is_mostly_holes(const struct stat *st);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
