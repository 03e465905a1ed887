/* The shared libraries that a program would load at its start, found without running anything. */
#pragma once

#include "lib/base/strtab.h"

#define LOADER_CACHE_PATH "/etc/ld.so.cache"

/* Starts zeroed. */
struct libraries {
	struct strtab paths; /* the program's own first, and each with no link in it */
	struct strtab missing;
};

void libraries_deinit(struct libraries *libraries);

/* The program's path must be that of an ELF file, with no link in it. Like the loader, it does
 * without a cache that is missing or damaged. */
void libraries_find(struct libraries *libraries, const char *program, const char *cache_path);
