/* Finds the debug information that was split from a binary. */
#pragma once

#include "lib/buf.h"
#include "lib/symbols/elf_file.h"

/* Zeroed, it searches only beside the binary and in /usr/lib/debug. */
struct debug_search {
	/* Directories laid out like /usr/lib/debug, which come before it. */
	const char *const *dirs;
	size_t dir_count;
	const char *sysroot; /* a copy of the tree that the binaries came from, or NULL */
	bool use_debuginfod; /* last, and only after debuginfod_load() */
};

/* Puts the nth debug directory in *path. False if there are no more. */
bool debug_search_dir(const struct debug_search *search, size_t n, struct buf *path);

/* Adds "/.build-id/ab/cdef...". */
void debug_add_build_id_path(struct buf *path, const struct build_id *id);

/* The path of a file in perf's build-id cache, such as "elf" or "kallsyms". The caller frees it. */
char *debug_cache_path(const struct build_id *id, const char *name);

struct debug_file {
	Elf *elf; /* NULL if there is none */
	char *path;
};

/* For the binary at path: by build id, then by .gnu_debuglink. Another build's is passed over. */
struct debug_file debug_file_open(Elf *binary, const char *path, const struct debug_search *search);

/* For a binary that is not at hand. */
struct debug_file debug_file_open_by_id(const struct build_id *id,
					const struct debug_search *search);

void debug_file_close(struct debug_file *file);
