/* What comes along when data is copied from a terminal or a note: prompts and titles. */
#pragma once

#include "lib/buf.h"

/* The line without the colours and window titles of a terminal's log. It may point into copy. */
struct str pasted_plain_line(struct str line, struct buf *copy);

/* Whether the text is padded with no-break spaces, as web pages and mail programs leave it. */
bool pasted_has_no_break_padding(struct str text);

/* Whether the line is a shell's prompt, with or without a command: "me@box:~$ head -n 20". */
bool pasted_is_prompt(struct str line);

/* Whether the line is a prompt, or opens or closes a block of code in Markdown. */
static inline bool pasted_is_around(struct str line)
{
	return str_starts_with(str_trim_left(line), STR("```")) || pasted_is_prompt(line);
}

enum title_evidence {
	TITLE_NONE,
	TITLE_LIKELY,  /* words that start no other stack */
	TITLE_CERTAIN, /* underlined, or above the metadata */
};

/*
 * Judges whether the first line that would be read as a folded stack is a title that ends in a
 * number. head is what input_peek() gives. Sets the line's number, unless the answer is TITLE_NONE.
 */
enum title_evidence pasted_find_title(struct str head, uint64_t *line_number);
