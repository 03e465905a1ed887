/* What gdb's and eu-stack's text share: threads with numbered frames, each thread one sample. */
#pragma once

#include "collapse/import.h"

/* Whether the line starts as a frame does, so that passing it over would lose one. */
static inline bool backtrace_is_like_frame(struct str line)
{
	return line.len > 1 && line.ptr[0] == '#' && is_digit(line.ptr[1]);
}

/* The line without the colours that gdb writes to a terminal. It may point into copy. */
struct str backtrace_plain_line(struct str line, struct buf *copy);

/* Takes "#12" and the blanks after it off the line, if they are there. */
bool backtrace_cut_number(struct str *line, uint64_t *number);

/* Takes "0x4005d0" and the blanks after it off the line, and gives its digits, if any. */
struct str backtrace_cut_address(struct str *line);

/* The number that follows the first label in the text, as a process or thread id. */
bool backtrace_find_id(struct str text, struct str label, int32_t *id);

/* A sample that weighs 1, with no thread yet. */
struct sample backtrace_sample(void);
