/* The blank-separated words of a line. perf pads its columns, so their widths tell them apart. */
#pragma once

#include "lib/base/str.h"

/* An address is right-aligned in 16 columns, after a separator. */
#define ADDRESS_DIGITS 16

struct word {
	struct str text; /* empty at the end of the line */
	size_t width;    /* with the blanks before it */
};

static inline struct word first_word(struct str text)
{
	struct str rest = str_trim_left(text);
	size_t len = 0;

	while (len < rest.len && !is_blank(rest.ptr[len]))
		len++;
	return (struct word){ str_take(rest, len), text.len - rest.len + len };
}

static inline struct word take_word(struct str *text)
{
	struct word word = first_word(*text);

	*text = str_skip(*text, word.width);
	return word;
}

static inline bool is_address(struct str text)
{
	return text.len <= ADDRESS_DIGITS && str_all(text, is_hex);
}

static inline bool is_padded_address(struct word word)
{
	return word.width > ADDRESS_DIGITS && is_address(word.text);
}
