/* Defence against binaries that are overwritten in place, as cp does, while prec has them mapped.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From now on, a mapped page that its file has lost reads as zeros, instead of ending prec. */
void file_guard_install(void);

/* When the file with that inode was last written, in ns. 0 if the path leads to no such file. */
uint64_t file_guard_change_time(const char *path, uint64_t inode);

/* Whether the file is on a file system that the program may want to unmount. */
bool file_guard_may_be_unmounted(int fd, const char *path);

/*
 * Takes over fd, and returns one for a copy in memory if the file is small and not the system's;
 * otherwise fd itself.
 */
int file_guard_copy(int fd, const char *path);

/* Makes room for other copies, once one is closed and unmapped. */
void file_guard_forget_copy(uint64_t size);
