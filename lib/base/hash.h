/* Hashes for tables. They give the same value on every machine. */
#pragma once

#include "lib/base/str.h"

#ifdef WITHOUT_XXHASH

/* The static recorder hashes only a few paths, and FNV-1a spares it a package. */
static inline uint64_t hash_str(struct str s)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < s.len; i++)
		hash = (hash ^ (uint8_t)s.ptr[i]) * UINT64_C(0x100000001b3);
	return hash;
}

#else

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_str(struct str s)
{
	return XXH3_64bits(s.ptr, s.len);
}

#endif
