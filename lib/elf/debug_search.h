/* Where debug information that was split from a binary may be. It needs no libelf. */
#pragma once

#include "lib/base/buf.h"
#include "lib/elf/build_id.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* Zeroed, it searches only beside the binary and in /usr/lib/debug. */
struct debug_search {
	/* Directories laid out like /usr/lib/debug, which come before it. */
	const char *const *dirs;
	size_t dir_count;
	const char *sysroot; /* a copy of the tree that the binaries came from, or NULL */
	const char *first;   /* a file to try before all others, or NULL */
	bool use_debuginfod; /* last, and only after debuginfod_load() */
};

/* Puts the nth debug directory in *path. False if there are no more. */
bool debug_search_dir(const struct debug_search *search, size_t n, struct buf *path);

/* Adds "/.build-id/ab/cdef...". */
void debug_add_build_id_path(struct buf *path, const struct build_id *id);

/* The directory of perf's build-id cache. The caller frees it. */
struct buf debug_cache_dir(void);

/* The path of a file in perf's build-id cache, such as "elf" or "kallsyms". The caller frees it. */
char *debug_cache_path(const struct build_id *id, const char *name);

typedef VEC(char *) path_list;

void path_list_deinit(path_list *paths);

/*
 * Every place on this machine for the debug file of the binary at path, best first. The id may be
 * empty; the name in the binary's .gnu_debuglink may be NULL, and then the path too.
 */
path_list debug_search_paths(const struct debug_search *search, const struct build_id *id,
			     const char *path, const char *link);

/* The same for a file that dwz made, which the DWARF at path names in its .gnu_debugaltlink. */
path_list debug_search_shared_paths(const struct debug_search *search, const struct build_id *id,
				    const char *path, const char *link);
