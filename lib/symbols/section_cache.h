/*
 * Decompressed debug sections, kept between runs as files in $XDG_CACHE_HOME/pflame. An entry is
 * complete before it has a name, and never changes. Any thread or process may use the cache at any
 * time, and every failure only means that a section is not cached.
 */
#pragma once

#include <stdint.h>

#include "lib/base/str.h"

#define SECTION_CACHE_SIZE_MAX (UINT64_C(4) << 30)

/* Identifies the contents of a section. */
struct section_key {
	uint64_t hash[2];
	uint64_t size;
};

/*
 * Opens the directory, and creates it if need be. -1 if there is none that only this user can
 * write, or if root would use one below another user's directory.
 */
int section_cache_open(void);

/* Maps an entry, whose size is key->size, and marks it as used. NULL if it is absent or damaged. */
const char *section_cache_map(int dir_fd, const struct section_key *key);

/* A nameless file to write a new entry to. -1 if the entry would not fit. */
int section_cache_begin(int dir_fd, const struct section_key *key, uint64_t cache_size_max);

/*
 * Closes that file, makes it an entry and maps it; NULL on failure. Then it removes the entries
 * that were used longest ago, until the rest fit.
 */
const char *section_cache_commit(int dir_fd, int fd, const struct section_key *key,
				 uint64_t cache_size_max);
