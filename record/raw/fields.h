/* Writes perf.data's numbers, strings and record frames, for a machine of any kind. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/host.h"

#define FIELD_ALIGNMENT 8

/* The machine whose data it is. */
struct byte_format {
	bool is_big_endian;
	uint8_t word_size;
};

#define NATIVE_BYTE_FORMAT ((struct byte_format){ HOST_IS_BIG_ENDIAN, sizeof(long) })

struct fields {
	struct buf buf;
	struct byte_format format;
};

static inline void fields_store(const struct fields *to, char *place, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		place[to->format.is_big_endian ? size - 1 - i : i] = (char)(value >> 8 * i);
}

static inline void fields_add(struct fields *to, uint64_t value, size_t size)
{
	fields_store(to, buf_reserve(&to->buf, size), value, size);
	to->buf.len += size;
}

static inline void fields_u32(struct fields *to, uint32_t value)
{
	fields_add(to, value, sizeof(value));
}

static inline void fields_u64(struct fields *to, uint64_t value)
{
	fields_add(to, value, sizeof(value));
}

static inline size_t fields_aligned(size_t size)
{
	return (size + FIELD_ALIGNMENT - 1) / FIELD_ALIGNMENT * FIELD_ALIGNMENT;
}

/* Adds the bytes, and zeros after them up to that size. */
static inline void fields_padded(struct fields *to, struct str bytes, size_t size)
{
	buf_add(&to->buf, bytes);
	memset(buf_reserve(&to->buf, size - bytes.len), 0, size - bytes.len);
	to->buf.len += size - bytes.len;
}

/* With a NUL and padding, as in records. */
static inline void fields_text(struct fields *to, struct str text)
{
	fields_padded(to, text, fields_aligned(text.len + 1));
}

/* Returns what fields_end_record() needs to fill in the size, which must fit 16 bits. */
static inline size_t fields_start_record(struct fields *to, uint32_t type, uint16_t misc)
{
	size_t start = to->buf.len;

	fields_u32(to, type);
	fields_add(to, misc, sizeof(misc));
	fields_add(to, 0, sizeof(uint16_t));
	return start;
}

static inline void fields_end_record(struct fields *to, size_t start)
{
	fields_store(to, to->buf.data + start + sizeof(uint32_t) + sizeof(uint16_t),
		     to->buf.len - start, sizeof(uint16_t));
}
