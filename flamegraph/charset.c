#include "flamegraph/charset.h"

#include <iconv.h>
#include <strings.h>

#include "lib/utf8.h"

#define UTF8_LEN_MAX 4

/* Adds text in UTF-8. Adds nothing if it is not valid in the encoding. */
static bool convert(struct buf *buf, struct str text, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t room = text.len * UTF8_LEN_MAX;
	char *source = (char *)text.ptr, *sink = buf_reserve(buf, room);

	if ((intptr_t)converter == -1)
		return false;

	/* The second call flushes a letter that was held back in case an accent followed. */
	bool is_valid = iconv(converter, &source, &text.len, &sink, &room) != (size_t)-1 &&
			iconv(converter, NULL, NULL, &sink, &room) != (size_t)-1;
	if (is_valid)
		buf->len = (size_t)(sink - buf->data);
	iconv_close(converter);
	return is_valid;
}

static bool may_be_in_name(char c)
{
	return is_alpha(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
}

int charset_check(const char *encoding, struct error *err)
{
	struct str sample = STR("<?xml a=\"+1\"?>&#;[]{}|");
	struct buf converted = { 0 };
	bool is_usable = is_alpha(*encoding) && str_all(str_from(encoding), may_be_in_name) &&
			 convert(&converted, sample, encoding) &&
			 str_equal(buf_str(&converted), sample);

	buf_deinit(&converted);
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

	if (charset_is_legacy(encoding) && !utf8_is_valid(text) &&
	    convert(&converted, text, encoding))
		text = buf_str(&converted);
	utf8_add_printable(buf, text);
	buf_deinit(&converted);
}
