/* UTF-8 in names, which may hold any bytes. */
#pragma once

#include "lib/base/buf.h"

#define UTF8_INVALID UINT32_MAX
#define UTF8_BOM "\xef\xbb\xbf"
#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/*
 * Takes one character off *s, which must not be empty. A byte that starts no well-formed character
 * is taken alone, as UTF8_INVALID.
 */
uint32_t utf8_next(struct str *s);

/* Whether a terminal would act on the character instead of showing it. */
static inline bool utf8_is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

bool utf8_is_valid(struct str s);

/* Adds a character, or U+FFFD if the number is none. */
void utf8_add_char(struct buf *buf, uint32_t c);

/* Adds s with U+FFFD in place of each invalid byte. */
void utf8_add_valid(struct buf *buf, struct str s);

/* Adds text fit for XML or a terminal: tabs and newlines become spaces, other controls U+FFFD. */
void utf8_add_printable(struct buf *buf, struct str text);
