#include "flamegraph/model/charset.h"

#include <iconv.h>
#include <strings.h>

#include "lib/base/utf8.h"

#define UTF8_LEN_MAX 4

/* Adds text in UTF-8, with U+FFFD for each invalid byte. False if there is no converter. */
static bool convert(struct buf *buf, struct str text, const char *encoding)
{
	size_t room = text.len * UTF8_LEN_MAX;
	char *source = (char *)text.ptr, *sink = buf_reserve(buf, room);

	iconv_t converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return false;
	while (iconv(converter, &source, &text.len, &sink, &room) == (size_t)-1 &&
	       room >= strlen(UTF8_REPLACEMENT)) {
		sink = mempcpy(sink, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT));
		room -= strlen(UTF8_REPLACEMENT);
		source++;
		text.len--;
	}
	/* This flushes a letter that was held back in case an accent followed. */
	iconv(converter, NULL, NULL, &sink, &room);
	buf->len = (size_t)(sink - buf->data);
	iconv_close(converter);
	return true;
}

static bool is_ascii(char c)
{
	return (unsigned char)c < 0x80;
}

static bool may_be_in_name(char c)
{
	return is_alpha(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
}

int charset_check(const char *encoding, struct error *err)
{
	struct str sample = STR("<?xml a=\"+1\"?>&#;[]{}|");
	struct buf converted = { 0 };
	bool is_known = is_alpha(*encoding) && str_all(str_from(encoding), may_be_in_name) &&
			convert(&converted, sample, encoding);
	bool is_usable = str_equal(buf_str(&converted), sample);

	buf_deinit(&converted);
	/* iconv_open() gives one error for both. */
	if (!is_known)
		return error_set(err,
				 "unknown encoding, or out of memory; iconv -l lists the names");
	if (!is_usable)
		return error_set(err,
				 "expected an encoding that extends ASCII, such as ISO-8859-1");
	return 0;
}

bool charset_is_legacy(const char *encoding)
{
	return encoding && strcasecmp(encoding, "UTF-8") != 0 && strcasecmp(encoding, "UTF8") != 0;
}

void charset_add_printable(struct buf *buf, struct str text, const char *encoding)
{
	struct buf converted = { 0 };

	if (charset_is_legacy(encoding) && !str_all(text, is_ascii)) {
		/* charset_check() has found the converter, so only memory can be lacking. */
		if (!convert(&converted, text, encoding))
			out_of_memory();
		text = buf_str(&converted);
	}
	utf8_add_printable(buf, text);
	buf_deinit(&converted);
}
