#include "lib/fold/perf_frames.h"

#include "lib/fold/words.h"
#include "lib/names/brackets.h"

#define INLINED " (inlined)"

bool is_exact_frame(struct str line)
{
	if (line.len <= ADDRESS_DIGITS || line.ptr[0] != '\t')
		return false;

	struct word word = first_word(line);
	return word.width == 1 + ADDRESS_DIGITS && is_address(word.text) &&
	       (line.len == word.width || line.ptr[word.width] == ' ');
}

bool may_be_frame(struct str line)
{
	struct str address = first_word(line).text;

	str_cut_prefix(&address, STR("0x"));
	return is_address(address);
}

static bool cut_offset(struct str *text)
{
	struct str rest = *text;

	while (rest.len && is_hex(str_end(rest)[-1]))
		rest.len--;
	if (rest.len == text->len || !str_cut_suffix(&rest, STR("+0x")))
		return false;
	*text = rest;
	return true;
}

/* As the inside of "(/srv/a.js) (./app)" does. */
static bool spans_two_groups(struct str inside)
{
	const char *close = str_find_char(inside, ')');

	return close && str_starts_with(str_between(close, str_end(inside)), STR(") (")) &&
	       !str_find_char(str_between(inside.ptr, close), '(');
}

/* Whether text, which ends in ')', ends as "([vdso])" does. */
static bool ends_in_bracket(struct str text)
{
	text.len--;
	str_cut_suffix(&text, STR(" (deleted)"));
	cut_offset(&text);
	return str_ends_with(text, STR("]"));
}

/* Whether a '(' in that text opens "(/path)" or "([name])". */
static bool opens_path(struct str text, const char *open, bool has_bracket)
{
	struct str inside = str_between(open + 1, str_end(text) - 1);

	if (open == text.ptr || !is_blank(open[-1]) || !inside.len)
		return false;
	return *inside.ptr == '[' ? has_bracket : *inside.ptr == '/' && !spans_two_groups(inside);
}

/*
 * The '(' before the module, in text that ends in ')'. A path's own parentheses need not pair up,
 * so pairing is the last resort.
 */
static const char *find_module(struct str text, bool expect_module)
{
	bool has_bracket = ends_in_bracket(text);
	const char *open;

	for (struct str before = text; (open = str_find_last_char(before, '('));) {
		before = str_between(text.ptr, open);

		struct str symbol = str_trim_right(before);
		if (opens_path(text, open, has_bracket) ||
		    (symbol.len < before.len && cut_offset(&symbol)))
			return open;
	}
	open = expect_module ? brackets_last_group(text) : NULL;
	return open && open > text.ptr && is_blank(open[-1]) ? open : NULL;
}

struct raw_frame frame_parse(struct str line, bool expect_module)
{
	struct raw_frame frame = { .address = take_word(&line).text, .module = STR("") };

	frame.inlined =
		str_cut_suffix(&line, STR(INLINED)) || str_cut_suffix(&line, STR("\t(inlined)"));

	const char *open = str_ends_with(line, STR(")"))
				   ? find_module(line, expect_module && !frame.inlined)
				   : NULL;
	if (open) {
		frame.module = str_between(open + 1, str_end(line) - 1);
		cut_offset(&frame.module);
		line = str_between(line.ptr, open);
	}
	frame.symbol = str_trim(line);
	cut_offset(&frame.symbol);
	return frame;
}

/* Whether a word starts the fields that follow a frame: registers, bytes of code, branches. */
static bool starts_later_field(struct str word)
{
	return str_starts_with(word, STR("ABI:")) || str_equal(word, STR("ilen:")) ||
	       str_equal(word, STR("insn:")) || str_equal(word, STR("IPC:")) ||
	       (str_starts_with(word, STR("0x")) && str_find(word, STR("/0x")));
}

/* Cuts whatever follows the module, if the parentheses leave no doubt where that ends. */
static struct str cut_after_module(struct str frame)
{
	const char *end = NULL;
	long depth = 0;
	bool in_path = false;

	for (size_t i = 1; i < frame.len; i++) {
		if (frame.ptr[i] == '(') {
			in_path |= !depth && is_blank(frame.ptr[i - 1]) && i + 1 < frame.len &&
				   (frame.ptr[i + 1] == '/' || frame.ptr[i + 1] == '[');
			depth++;
		} else if (frame.ptr[i] == ')') {
			if (--depth < 0)
				return frame;
			if (!depth && in_path)
				end = frame.ptr + i + 1;
			in_path &= depth > 0;
		}
	}
	return end && !depth ? str_between(frame.ptr, end) : frame;
}

struct str frame_in_tail(struct str tail, bool is_tracepoint)
{
	struct str rest = tail;
	const char *start = may_be_frame(tail) && !is_tracepoint ? tail.ptr : NULL;

	/* A data address, a weight and a tracepoint's arguments all come before the frame. */
	while (rest.len) {
		const char *at = rest.ptr;
		struct word word = take_word(&rest);

		if (is_padded_address(word)) {
			start = at;
		} else if (start &&
			   (starts_later_field(word.text) || str_equal(word.text, STR("=>")))) {
			tail = str_between(tail.ptr, at);
			break;
		}
	}
	if (!start)
		return STR("");

	struct str frame = str_trim_left(str_between(start, str_end(tail)));
	return str_ends_with(frame, STR(")")) && !str_find(frame, STR(")/"))
		       ? frame
		       : cut_after_module(frame);
}

/* "file:12", "??:?" or "libc.so.6[2724a]" */
static bool is_position(struct str text)
{
	bool is_offset = str_cut_suffix(&text, STR("]"));
	const char *mark = str_find_last_char(text, is_offset ? '[' : ':');

	if (!mark || (is_offset && mark == text.ptr))
		return false;

	struct str number = str_between(mark + 1, str_end(text));
	return str_all(number, is_offset ? is_hex : is_digit) || str_equal(number, STR("?"));
}

bool is_exact_source_line(struct str line)
{
	struct word first = first_word(line);

	return str_starts_with(line, STR("  ")) && first.width == first.text.len + 2 &&
	       !is_address(first.text) && *first.text.ptr != '#' && !str_find(line, STR(": "));
}

bool source_line_parse(struct str line, struct source_line *source)
{
	struct str rest = line;

	*source = (struct source_line){ .inlined = str_cut_suffix(&rest, STR(INLINED)) };
	while (rest.len) {
		struct word word = take_word(&rest);
		struct str next = first_word(rest).text;

		/* A sample with no call chain can end in a script's position too. */
		if (is_padded_address(word))
			return false;
		if (is_position(word.text) && (!next.len || starts_later_field(next) ||
					       str_equal(next, STR("(discriminator")))) {
			source->position = str_trim_left(str_between(line.ptr, rest.ptr));
			return true;
		}
	}
	return false;
}
