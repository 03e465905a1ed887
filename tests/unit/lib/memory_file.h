/* A file that a test can name, and that leaves nothing behind. */
#pragma once

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/io/fd.h"
#include "tests/unit/unit.h"

struct memory_file {
	int fd;
	char path[32];
};

static inline void memory_file_init(struct memory_file *file, struct str content)
{
	file->fd = memfd_create("test", 0);
	assert_true(file->fd >= 0);
	assert_int_equal(fd_write_all(file->fd, content), 0);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
}

static inline void memory_file_deinit(struct memory_file *file)
{
	close(file->fd);
}
