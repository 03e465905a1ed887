/*
 * The loops that touch every byte of a call chain. There is a portable set and a set for each kind
 * of vector instructions; all give the same answers, and none reads outside the text it is given.
 */
#pragma once

#include "lib/fold/queue.h"
#include "lib/fold/words.h"

/* A tab and an address. */
#define FRAME_LEAD (1 + ADDRESS_DIGITS)

/*
 * A line, with its newline. If it starts exactly as perf starts a frame, and its first "+?x" is the
 * "+0x" of an offset with 1 to 15 digits, those stand from digits_start to digits_end. Otherwise
 * both are 0.
 */
struct line_shape {
	uint32_t len;
	uint32_t digits_start, digits_end;
};

/* Each function takes whole lines. */
struct scanner {
	const char *name;
	bool (*is_supported)(void);
	/* The length of the first line and of all that follow it and start with a tab. */
	size_t (*chain_len)(struct str lines);
	/* The number of trailing bytes that a and b share. */
	size_t (*common_suffix)(struct str a, struct str b);
	/* Measures the lines in the first len bytes, at most max of them. Returns how many. */
	size_t (*measure)(struct str lines, size_t len, struct line_shape *shapes, size_t max);
	struct fingerprint (*fingerprint)(struct str text);
};

/* The fastest first, and NULL last. */
extern const struct scanner *const scanners[];
extern const struct scanner scanner_portable, scanner_avx2, scanner_avx512;

/* The fastest that this processor can run. Call it before using any. */
const struct scanner *scanner_choose(void);
