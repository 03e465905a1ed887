/* Reads and writes that ride out signals, and descriptors that someone left non-blocking. */
#pragma once

#include <sys/types.h>

#include "lib/buf.h"

/* As read(2). */
ssize_t fd_read(int fd, void *data, size_t size);

/* Returns 0, or -1 with errno set. */
int fd_write_all(int fd, struct str data);

/* If fd is a pipe, enlarges its buffer, so that the tools at its ends take turns less often. */
void fd_widen_pipe(int fd);

/* Adds all of a small file, such as one in /proc, to buf. Returns 0, or -1 with errno set. */
int read_whole_file(const char *path, struct buf *buf);

/* Opens only a regular file, so that a path to a FIFO or device cannot block. -1 and errno if not.
 */
int open_regular_file(const char *path);
