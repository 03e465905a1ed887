#include "lib/base/buf.h"

#include <stdio.h>

void buf_deinit(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void buf_add_padded(struct buf *buf, uint64_t value, int min_digits)
{
	char digits[20];
	char *end = digits + sizeof(digits);
	char *start = end;

	do {
		*--start = (char)('0' + value % 10);
		value /= 10;
	} while (value || end - start < min_digits);
	buf_add(buf, str_between(start, end));
}

void buf_add_replacing(struct buf *buf, struct str s, char from, char to)
{
	size_t start = buf->len;

	buf_add(buf, s);
	for (const char *at = s.ptr; s.len && (at = memchr(at, from, str_end(s) - at)); at++)
		buf->data[start + (at - s.ptr)] = to;
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
	char *end = buf_reserve(buf, 64);
	size_t room = buf->capacity - buf->len;
	va_list again;

	va_copy(again, args);
	int len = vsnprintf(end, room, format, args);
	if (len < 0)
		out_of_memory();
	if ((size_t)len >= room)
		vsnprintf(buf_reserve(buf, len), (size_t)len + 1, format, again);
	va_end(again);
	buf->len += len;
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(buf, format, args);
	va_end(args);
}

void buf_consume(struct buf *buf, size_t n)
{
	if (n)
		memmove(buf->data, buf->data + n, buf->len - n);
	buf->len -= n;
}
