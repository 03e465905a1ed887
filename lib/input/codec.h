/* Encodings that a stream undoes as it reads, each recognised by its first bytes. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/str.h"

#define CODEC_MAGIC_LEN 4

/* Where a codec writes. It advances `next`. */
struct codec_sink {
	char *next, *end;
};

struct codec {
	const char *name;
	/* head is the stream's start: CODEC_MAGIC_LEN bytes or more, unless it is shorter. */
	bool (*detect)(struct str head);
	/* Returns NULL if the system cannot decode this. */
	void *(*create)(struct str head);
	void (*destroy)(void *state);
	/*
	 * Decodes as much of *source as the sink holds, and takes that off *source. Returns 1 if
	 * the data may end here, 0 if it may not, and -1 if it is damaged.
	 */
	int (*decode)(void *state, struct str *source, struct codec_sink *sink, struct error *err);
};

extern const struct codec codec_gzip, codec_zstd, codec_utf16;
/* It has no detect(): two bytes are too weak a signature. */
extern const struct codec codec_zlib;
