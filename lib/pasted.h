/* What comes along when data is copied from a terminal or a note. */
#pragma once

#include "lib/buf.h"

/* The line without the colours and window titles of a terminal's log. It may point into copy. */
struct str pasted_plain_line(struct str line, struct buf *copy);

/* Whether the text is padded with no-break spaces, as web pages and mail programs leave it. */
bool pasted_has_no_break_padding(struct str text);

/*
 * Whether the line looks like a shell's prompt, as "$ make" and "me@box:~$" do. A frame can look so
 * too: this never decides against a stack.
 */
bool pasted_is_prompt(struct str line);

/* Whether the line is a prompt, or opens or closes a block of code in Markdown. */
static inline bool pasted_is_around(struct str line)
{
	return str_starts_with(str_trim_left(line), STR("```")) || pasted_is_prompt(line);
}
