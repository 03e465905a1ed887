/* A growing byte buffer. One starts zeroed, and setting len to 0 empties it. */
#pragma once

#include <stdarg.h>

#include "lib/base/str.h"
#include "lib/base/vec.h"

struct buf {
	char *data;
	size_t len, capacity;
};

void buf_deinit(struct buf *buf);

/* Returns room for n more bytes and a NUL. The caller adds what it wrote to len. */
static inline char *buf_reserve(struct buf *buf, size_t n)
{
	if (!buf->data || buf->capacity - buf->len <= n)
		buf->data = vec_grow(buf->data, &buf->capacity, buf->len + n + 1, 1);
	return buf->data + buf->len;
}

static inline void buf_add(struct buf *buf, struct str s)
{
	if (s.len)
		memcpy(buf_reserve(buf, s.len), s.ptr, s.len);
	buf->len += s.len;
}

static inline void buf_add_char(struct buf *buf, char c)
{
	*buf_reserve(buf, 1) = c;
	buf->len++;
}

/* The contents, valid until the next change. */
static inline struct str buf_str(const struct buf *buf)
{
	return (struct str){ buf->data ? buf->data : "", buf->len };
}

static inline const char *buf_cstr(struct buf *buf)
{
	*buf_reserve(buf, 0) = '\0';
	return buf->data;
}

/* Adds a number in decimal, with leading zeros up to min_digits (at most 20). */
void buf_add_padded(struct buf *buf, uint64_t value, int min_digits);

static inline void buf_add_u64(struct buf *buf, uint64_t value)
{
	buf_add_padded(buf, value, 1);
}

/* Adds s with each `from` turned into `to`. */
void buf_add_replacing(struct buf *buf, struct str s, char from, char to);

void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buf_vprintf(struct buf *buf, const char *format, va_list args)
	__attribute__((format(printf, 2, 0)));

/* Drops the first n bytes. */
void buf_consume(struct buf *buf, size_t n);
