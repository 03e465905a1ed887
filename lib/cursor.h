/* Reads binary data with every length checked. After one overrun, all reads give zero. */
#pragma once

#include "lib/str.h"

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

/* Text up to a NUL, which must be there and is taken too. */
static inline struct str cursor_cstr(struct cursor *cur)
{
	const char *nul = str_find_char(cur->rest, '\0');
	struct str text = cursor_bytes(cur, nul ? (uint64_t)(nul - cur->rest.ptr) : UINT64_MAX);

	cursor_bytes(cur, 1);
	return text;
}
