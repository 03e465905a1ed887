#include "collapse/backtrace.h"

#define ESCAPE '\033'

static bool is_parameter(char c)
{
	return is_digit(c) || c == ';' || c == '?';
}

struct str backtrace_plain_line(struct str line, struct buf *copy)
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

bool backtrace_cut_number(struct str *line, uint64_t *number)
{
	struct str rest = *line;

	if (!str_cut_prefix(&rest, STR("#")) ||
	    !str_to_u64(str_take_while(&rest, is_digit), number) ||
	    !str_take_while(&rest, is_blank).len)
		return false;
	*line = rest;
	return true;
}

struct str backtrace_cut_address(struct str *line)
{
	if (!str_cut_prefix(line, STR("0x")))
		return STR("");

	struct str digits = str_take_while(line, is_hex);
	while (digits.len > 1 && *digits.ptr == '0')
		digits = str_skip(digits, 1);
	*line = str_trim_left(*line);
	return digits;
}

bool backtrace_find_id(struct str text, struct str label, int32_t *id)
{
	const char *at = str_find(text, label);
	uint64_t number;

	if (!at)
		return false;
	text = str_trim_left(str_between(at + label.len, str_end(text)));
	if (!str_to_u64(str_take_while(&text, is_digit), &number) || number > INT32_MAX)
		return false;
	*id = (int32_t)number;
	return true;
}

struct sample backtrace_sample(void)
{
	return (struct sample){
		.fields = SAMPLE_SUM,
		.comm = STR(""),
		.event = STR(""),
		.sum = { .weight = weight_of(1),
			 .samples = 1,
			 .unit = "samples",
			 .in_order = true },
	};
}
