/* Facts about the machine that a tool runs on. */
#pragma once

#include <stdint.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* How many CPUs this thread may run on: at least 1. */
unsigned host_usable_cpus(void);

/* In bytes; UINT64_MAX if it is not known. */
uint64_t host_memory_size(void);

/* $TMPDIR, or else /var/tmp if it can be written, or else /tmp. */
const char *host_temporary_directory(void);

/* A nameless file there, open for reading and writing and with flags. -1 and errno if not. */
int host_temporary_file(int flags);
