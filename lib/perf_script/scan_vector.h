/*
 * The body of a vector scanner. It looks at 64 bytes in a step, and leaves the last few of a text
 * to the portable code. The file that includes it has defined these, which give a bit for each
 * byte of a step:
 *
 *     newlines(at), chain_ends(at), offsets_or_newlines(at) and differences(a, b)
 */
#pragma once

#include "lib/perf_script/fingerprint.h"

#define STEP 64
/* Two steps to a line's end, and one more that starts before it and looks two bytes further. */
#define REACH (3 * STEP + 2)

static size_t chain_len(struct str lines)
{
	size_t at = 0;

	/* After the first step, none straddles two cache lines. */
	for (; lines.len - at > STEP; at += STEP - (uintptr_t)(lines.ptr + at) % STEP) {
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

/*
 * The end of a line, or NULL if the search would go on after `last`. Two steps cover most lines,
 * and so the loop's end is well predicted.
 */
static inline const char *find_newline(const char *at, const char *last)
{
	for (; at <= last; at += 2 * STEP) {
		uint64_t first = _tzcnt_u64(newlines(at)), second = _tzcnt_u64(newlines(at + STEP));
		uint64_t len = first + (second & -(first / STEP));

		if (len < 2 * STEP)
			return at + len;
	}
	return NULL;
}

/* For a line whose newline was found so, which keeps every read here inside the text. */
static inline struct line_shape measure_line(const char *line, const char *newline)
{
	struct line_shape shape = { .len = (uint32_t)(newline + 1 - line) };
	const char *stop = line;
	uint64_t found;

	if (!starts_as_frame(line))
		return shape;
	for (stop += FRAME_LEAD; !(found = offsets_or_newlines(stop));)
		stop += STEP;
	stop += _tzcnt_u64(found);

	uint32_t count = _tzcnt_u32(~hex_digits(stop + 3));
	if (stop != newline && stop[1] == '0' && count && count < 16) {
		shape.digits_start = (uint32_t)(stop + 3 - line);
		shape.digits_end = shape.digits_start + count;
	}
	return shape;
}

static size_t measure(struct str lines, size_t len, struct line_shape *shapes, size_t max)
{
	size_t count = 0, at = 0;

	for (; at < len && count < max && lines.len >= REACH; count++) {
		const char *line = lines.ptr + at,
			   *newline = find_newline(line, str_end(lines) - REACH);

		if (!newline)
			break;
		shapes[count] = measure_line(line, newline);
		at += newline + 1 - line;
	}
	if (at < len && count < max)
		count += scanner_portable.measure(str_skip(lines, at), len - at, shapes + count,
						  max - count);
	return count;
}
