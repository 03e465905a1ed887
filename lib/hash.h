/* Hashes for tables. They give the same value on every machine. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/str.h"

static inline uint64_t hash_str(struct str s)
{
	return XXH3_64bits(s.len ? s.ptr : "", s.len);
}
