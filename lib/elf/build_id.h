/* The checksum that a linker leaves in a binary, which tells one build from another. */
#pragma once

#include "lib/base/str.h"

/* perf records no more of an id than this. */
#define BUILD_ID_PERF_LEN 20

struct build_id {
	uint8_t len; /* 0 if there is none */
	uint8_t bytes[32];
};

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->len == b->len && memcmp(a->bytes, b->bytes, a->len) == 0;
}

/* Whether a file's id is the one that perf recorded: its first 20 bytes, or old perf's zero-padded.
 */
static inline bool build_id_matches(const struct build_id *file, const struct build_id *recorded)
{
	return file->len && (file->len == recorded->len || recorded->len == BUILD_ID_PERF_LEN) &&
	       memcmp(file->bytes, recorded->bytes, recorded->len) == 0;
}
