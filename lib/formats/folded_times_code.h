/* What the reader and the writer of lib/formats/folded_times.h agree on. */
#pragma once

#include "lib/base/hash.h"
#include "lib/profile/timeline.h"

#define TIMES_PREFIX "# @"
#define TIMES_LINE_END "|"
#define TIMES_CLOCK_WALL "UTC"
#define TIMES_CLOCK_OTHER "REL"

/*
 * The digits are the 64 characters from '!' on. None is a blank or a small letter, so no other
 * program finds a weight among them, and a search for a word does not match them.
 */
#define FIRST_DIGIT '!'
#define DIGIT_BITS 5
#define MORE_DIGITS (1U << DIGIT_BITS)
#define CHECK_LEN 5

/* How a sample differs from the one before. The lowest two bits are its kind. */
enum sample_change {
	CHANGE_KIND_MASK = 3,
	CHANGE_TRACK = 4,
	CHANGE_WEIGHT = 8,
	CHANGE_LENGTH = 16,
};

/* What the next sample of a line is told from. Each line starts with this zeroed. */
struct line_state {
	uint64_t track_number; /* from 1 */
	uint64_t ticks;        /* since the track's first sample */
	struct timed_sample sample;
};

/* The length of a sample with a new weight, unless the line says otherwise. */
static inline uint64_t implied_length(const struct timed_sample *before, uint64_t weight)
{
	return before->length_ns == before->weight ? weight : before->length_ns;
}

static inline uint64_t hash_after(uint64_t hash, struct str text)
{
	return XXH3_64bits_withSeed(text.ptr, text.len, hash);
}

/* Ties a line of samples to its stack and its clock's line. */
static inline void make_check(uint64_t stack_hash, struct str code, char check[CHECK_LEN])
{
	uint64_t hash = hash_after(stack_hash, code);

	for (size_t i = 0; i < CHECK_LEN; i++, hash >>= DIGIT_BITS + 1)
		check[i] = (char)(FIRST_DIGIT + hash % (2 * MORE_DIGITS));
}
