/*
 * The running kernel takes 40 ms to print its symbols. Those of its own code, without modules, last
 * for a boot, so they are kept in the cache of lib/symbols/section_cache.h.
 */
#pragma once

#include "lib/base/str.h"

/* The lines up to that of _etext, or nothing if they are not cached. */
struct str kallsyms_cache_map(void);
void kallsyms_cache_unmap(struct str text);

/* Takes all of /proc/kallsyms. */
void kallsyms_cache_store(struct str text);
