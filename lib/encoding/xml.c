#include "lib/encoding/xml.h"

#include "lib/base/utf8.h"

static const char *entity_for(char c)
{
	switch (c) {
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '&':
		return "&amp;";
	case '"':
		return "&quot;";
	default:
		return NULL;
	}
}

void xml_add_text(struct buf *buf, struct str text)
{
	const char *start = text.ptr;

	for (const char *at = start; at < str_end(text); at++) {
		const char *entity = entity_for(*at);

		if (entity) {
			utf8_add_printable(buf, str_between(start, at));
			buf_add(buf, str_from(entity));
			start = at + 1;
		}
	}
	utf8_add_printable(buf, str_between(start, str_end(text)));
}

static void open_attribute(struct buf *buf, const char *name)
{
	buf_add_char(buf, ' ');
	buf_add(buf, str_from(name));
	buf_add(buf, STR("=\""));
}

void xml_add_attribute(struct buf *buf, const char *name, struct str value)
{
	open_attribute(buf, name);
	xml_add_text(buf, value);
	buf_add_char(buf, '"');
}

void xml_add_decimal(struct buf *buf, double number)
{
	uint64_t hundredths = (uint64_t)(number * 100 + 0.5);

	buf_add_u64(buf, hundredths / 100);
	if (hundredths % 100) {
		buf_add_char(buf, '.');
		buf_add_padded(buf, hundredths % 100, 2);
		buf->len -= hundredths % 10 == 0;
	}
}

void xml_add_number(struct buf *buf, const char *name, double number)
{
	open_attribute(buf, name);
	xml_add_decimal(buf, number);
	buf_add_char(buf, '"');
}

void xml_add_comment(struct buf *buf, struct str text)
{
	buf_add(buf, STR("<!-- "));
	/* A comment cannot hold two hyphens in a row, and has no way to escape them. */
	for (const char *pair; (pair = str_find(text, STR("--")));) {
		utf8_add_printable(buf, str_between(text.ptr, pair + 1));
		buf_add_char(buf, ' ');
		text = str_between(pair + 1, str_end(text));
	}
	utf8_add_printable(buf, text);
	buf_add(buf, STR(" -->\n"));
}

void xml_add_as_ascii(struct buf *buf, struct str xml)
{
	while (xml.len) {
		uint32_t c = utf8_next(&xml);

		if (c < 0x80)
			buf_add_char(buf, (char)c);
		else
			buf_printf(buf, "&#%u;", c);
	}
}
