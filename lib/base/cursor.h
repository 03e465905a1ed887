/* Reads binary data with every length checked. After one overrun, all reads give zero. */
#pragma once

#include "lib/base/str.h"

struct cursor {
	struct str rest;
	bool swap; /* the data is in the other byte order */
	bool failed;
};

/* The next count items of that size; empty if they are not all there. */
static inline struct str cursor_items(struct cursor *cur, uint64_t count, size_t size)
{
	if (cur->failed || count > cur->rest.len / size) {
		cur->failed = true;
		return STR("");
	}

	struct str bytes = str_take(cur->rest, count * size);
	cur->rest = str_skip(cur->rest, bytes.len);
	return bytes;
}

static inline struct str cursor_bytes(struct cursor *cur, uint64_t count)
{
	return cursor_items(cur, count, 1);
}

static inline void cursor_copy(struct cursor *cur, void *value, size_t size)
{
	struct str bytes = cursor_bytes(cur, size);

	if (cur->failed)
		memset(value, 0, size);
	else
		memcpy(value, bytes.ptr, size);
}

static inline uint8_t cursor_u8(struct cursor *cur)
{
	uint8_t value;

	cursor_copy(cur, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cur)
{
	uint16_t value;

	cursor_copy(cur, &value, sizeof(value));
	return cur->swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cur)
{
	uint32_t value;

	cursor_copy(cur, &value, sizeof(value));
	return cur->swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cur)
{
	uint64_t value;

	cursor_copy(cur, &value, sizeof(value));
	return cur->swap ? __builtin_bswap64(value) : value;
}

/* A number of 4 or 8 bytes, such as a pointer of the machine that wrote it. */
static inline uint64_t cursor_word(struct cursor *cur, size_t size)
{
	return size == sizeof(uint32_t) ? cursor_u32(cur) : cursor_u64(cur);
}

/* DWARF's numbers of variable length, which here take ten bytes at most. */
static inline uint64_t cursor_leb128(struct cursor *cur, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cur);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && (byte & 0x40) ? value | ~UINT64_C(0x7f) << shift
							  : value;
	}
	cur->failed = true;
	return 0;
}

static inline uint64_t cursor_uleb128(struct cursor *cur)
{
	return cursor_leb128(cur, false);
}

static inline int64_t cursor_sleb128(struct cursor *cur)
{
	return (int64_t)cursor_leb128(cur, true);
}

/* Text up to a NUL, which must be there and is taken too. */
static inline struct str cursor_cstr(struct cursor *cur)
{
	const char *nul = str_find_char(cur->rest, '\0');
	struct str text = cursor_bytes(cur, nul ? (uint64_t)(nul - cur->rest.ptr) : UINT64_MAX);

	cursor_bytes(cur, 1);
	return text;
}
