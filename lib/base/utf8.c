#include "lib/base/utf8.h"

uint32_t utf8_next(struct str *s)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	struct str bytes = *s;
	uint32_t c = (unsigned char)bytes.ptr[0];

	*s = str_skip(bytes, 1);
	if (c < 0x80)
		return c;

	size_t len = c >= 0xf0 ? 4 : c >= 0xe0 ? 3 : 2;
	if (c < 0xc0 || c >= 0xf8 || len > bytes.len)
		return UTF8_INVALID;
	c &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes.ptr[i] & 0xc0) != 0x80)
			return UTF8_INVALID;
		c = c << 6 | (bytes.ptr[i] & 0x3f);
	}
	if (c < smallest[len] || c > 0x10ffff || (c >= 0xd800 && c < 0xe000))
		return UTF8_INVALID;
	*s = str_skip(bytes, len);
	return c;
}

bool utf8_is_valid(struct str s)
{
	while (s.len) {
		if (utf8_next(&s) == UTF8_INVALID)
			return false;
	}
	return true;
}

void utf8_add_valid(struct buf *buf, struct str s)
{
	const char *valid = s.ptr;

	while (s.len) {
		const char *start = s.ptr;

		if (utf8_next(&s) != UTF8_INVALID)
			continue;
		buf_add(buf, str_between(valid, start));
		buf_add(buf, STR(UTF8_REPLACEMENT));
		valid = s.ptr;
	}
	buf_add(buf, str_between(valid, s.ptr));
}

static size_t count_plain_ascii(struct str text)
{
	size_t len = 0;

	while (len < text.len && (unsigned char)(text.ptr[len] - ' ') <= '~' - ' ')
		len++;
	return len;
}

void utf8_add_printable(struct buf *buf, struct str text)
{
	for (;;) {
		size_t plain = count_plain_ascii(text);

		buf_add(buf, str_take(text, plain));
		text = str_skip(text, plain);
		if (!text.len)
			break;

		const char *start = text.ptr;
		uint32_t c = utf8_next(&text);
		if (c == '\t' || c == '\n')
			buf_add_char(buf, ' ');
		else if (c == UTF8_INVALID || utf8_is_control(c) || c == 0xfffe || c == 0xffff)
			buf_add(buf, STR(UTF8_REPLACEMENT));
		else
			buf_add(buf, str_between(start, text.ptr));
	}
}

void utf8_add_char(struct buf *buf, uint32_t c)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };

	if (c > 0x10ffff || (c >= 0xd800 && c < 0xe000))
		c = 0xfffd;

	int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
	buf_add_char(buf, (char)(leads[more] | c >> 6 * more));
	while (more--)
		buf_add_char(buf, (char)(0x80 | (c >> 6 * more & 0x3f)));
}
