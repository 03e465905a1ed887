#include "lib/pasted.h"

#define ESCAPE '\033'
#define NO_BREAK_SPACE "\xc2\xa0"

static bool is_parameter(char c)
{
	return is_digit(c) || c == ';' || c == '?';
}

struct str pasted_plain_line(struct str line, struct buf *copy)
{
	if (!str_find_char(line, ESCAPE))
		return line;
	copy->len = 0;
	buf_add(copy, str_split(&line, ESCAPE));
	while (line.len) {
		struct str piece = str_split(&line, ESCAPE);

		/* A control sequence is '[', parameters, and a letter. A bell ends a title. */
		if (str_cut_prefix(&piece, STR("["))) {
			str_take_while(&piece, is_parameter);
			piece = str_skip(piece, piece.len > 0);
		} else if (str_cut_prefix(&piece, STR("]"))) {
			str_split(&piece, '\a');
		}
		buf_add(copy, piece);
	}
	return str_trim_right(buf_str(copy));
}

bool pasted_has_no_break_padding(struct str text)
{
	return str_find(text, STR("\n" NO_BREAK_SPACE)) ||
	       str_find(text, STR(NO_BREAK_SPACE " ")) ||
	       str_find(text, STR(NO_BREAK_SPACE NO_BREAK_SPACE));
}

bool pasted_is_prompt(struct str line)
{
	line = str_trim_left(line);

	struct str first = str_take_word(&line);
	if (!str_find_char(first, '@'))
		return str_equal(first, STR("$")) || str_equal(first, STR("%"));
	/* "me@box:~$", or "[me@box app]$" */
	return str_ends_with(first, STR("$")) || str_ends_with(first, STR("#")) ||
	       (*first.ptr == '[' && (str_find(line, STR("]$")) || str_find(line, STR("]#"))));
}
