#include "lib/encoding/markdown.h"

static bool is_alphanumeric(char c)
{
	return is_alpha(c) || is_digit(c);
}

/* Not code spans: in a table, renderers disagree on a backslash before a '|' in one. */
void markdown_add_text(struct buf *buf, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];
		bool is_in_word = i && i + 1 < text.len && is_alphanumeric(text.ptr[i - 1]) &&
				  is_alphanumeric(text.ptr[i + 1]);

		if (c == '<' || c == '&') {
			buf_add(buf, c == '<' ? STR("&lt;") : STR("&amp;"));
			continue;
		}
		if (str_find_char(STR("\\`*[]>|~$#@"), c) || (c == '_' && !is_in_word) ||
		    str_starts_with(str_skip(text, i), STR("://")))
			buf_add_char(buf, '\\');
		buf_add_char(buf, c);
	}
}
