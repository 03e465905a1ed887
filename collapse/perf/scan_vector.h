/*
 * The body of a vector scanner. It looks at 64 bytes in a step, and leaves the last few of a text
 * to the portable code. The file that includes it has defined these, which give a bit for each
 * byte of a step:
 *
 *     newlines(at), chain_ends(at), offsets_or_newlines(at) and differences(a, b)
 */
#pragma once

#include "collapse/perf/fingerprint.h"

#define STEP 64
/* A step, the "+0x" that may start at its end, and the digits after that. */
#define REACH (STEP + 3 + 16)

static size_t chain_len(struct str lines)
{
	size_t at = 0;

	for (; lines.len - at > STEP; at += STEP) {
		uint64_t found = chain_ends(lines.ptr + at);

		if (found)
			return at + __builtin_ctzll(found) + 1;
	}
	return at + scanner_portable.chain_len(str_skip(lines, at));
}

static size_t common_suffix(struct str a, struct str b)
{
	size_t whole = a.len;

	while (a.len >= STEP && b.len >= STEP) {
		uint64_t differing = differences(str_end(a) - STEP, str_end(b) - STEP);

		if (differing)
			return whole - a.len + __builtin_clzll(differing);
		a.len -= STEP;
		b.len -= STEP;
	}
	return whole - a.len + scanner_portable.common_suffix(a, b);
}

/*
 * One bit for each of 16 bytes that is a hex digit: one table allows some high halves for each low
 * half, and the other says which kind each high half is.
 */
static inline uint32_t hex_digits(const char *at)
{
	const __m128i by_low = _mm_setr_epi8(1, 3, 3, 3, 3, 3, 3, 1, 1, 1, 0, 0, 0, 0, 0, 0);
	const __m128i by_high = _mm_setr_epi8(0, 0, 0, 1, 2, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0);
	__m128i bytes = _mm_loadu_si128((const __m128i *)at);
	__m128i high = _mm_and_si128(_mm_srli_epi16(bytes, 4), _mm_set1_epi8(0xf));
	__m128i kinds =
		_mm_and_si128(_mm_shuffle_epi8(by_low, bytes), _mm_shuffle_epi8(by_high, high));

	return (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(kinds, _mm_setzero_si128()));
}

static inline bool starts_as_frame(const char *line)
{
	__m128i address = _mm_loadu_si128((const __m128i *)(line + 1));
	uint32_t spaces = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(address, _mm_set1_epi8(' ')));
	uint32_t digits = hex_digits(line + 1);

	/* The digits are the last bytes, and the spaces are all the others. */
	return line[0] == '\t' && line[FRAME_LEAD] == ' ' && (spaces | digits) == 0xffff &&
	       digits + (digits & -digits) == 0x10000;
}

/* The next newline, or "+?x" too. NULL if the search would start a step after `last`. */
static inline const char *find_stop(const char *at, const char *last, bool at_offsets)
{
	for (; at <= last; at += STEP) {
		uint64_t found = at_offsets ? offsets_or_newlines(at) : newlines(at);

		if (found)
			return at + __builtin_ctzll(found);
	}
	return NULL;
}

/* False if the line ends too near the end of the text. */
static inline bool measure_line(const char *line, const char *last, struct line_shape *shape)
{
	bool is_frame = line <= last && starts_as_frame(line);
	const char *stop = is_frame ? find_stop(line + FRAME_LEAD, last, true) : line;

	if (!stop)
		return false;
	*shape = (struct line_shape){ 0 };
	if (is_frame && stop[0] == '+' && stop[1] == '0') {
		uint32_t start = (uint32_t)(stop + 3 - line);
		uint32_t count = __builtin_ctz(~hex_digits(stop + 3));

		if (count && count < 16)
			*shape = (struct line_shape){ 0, start, start + count };
	}
	stop = find_stop(stop, last, false);
	if (stop)
		shape->len = (uint32_t)(stop + 1 - line);
	return stop;
}

static size_t measure(struct str lines, size_t len, struct line_shape *shapes, size_t max)
{
	size_t count = 0, at = 0;

	while (at < len && count < max && lines.len >= REACH &&
	       measure_line(lines.ptr + at, str_end(lines) - REACH, &shapes[count]))
		at += shapes[count++].len;
	if (at < len && count < max)
		count += scanner_portable.measure(str_skip(lines, at), len - at, shapes + count,
						  max - count);
	return count;
}
