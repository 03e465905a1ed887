#include "record/command.h"

static bool needs_no_quotes(char c)
{
	return is_alpha(c) || is_digit(c) || strchr("%+,-./:=@_", c) || (c & 0x80);
}

void command_add_word(struct buf *command, struct str word)
{
	const char *quote = str_all(word, needs_no_quotes) ? "" : "'";

	buf_printf(command, "%s%s", command->len ? " " : "", quote);
	for (size_t i = 0; i < word.len; i++)
		buf_add(command,
			word.ptr[i] == '\'' ? STR("'\\''") : (struct str){ word.ptr + i, 1 });
	buf_add(command, str_from(quote));
}
