#include "lib/pasted.h"

#include "lib/mem.h"
#include "lib/meta.h"

#define PROMPT_LEN_MAX 256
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

static bool has_any(struct str text, const char *chars)
{
	for (; *chars; chars++) {
		if (str_find_char(text, *chars))
			return true;
	}
	return false;
}

/* What stands before the sign: "me@box:~", "[me@box app]", "~/app", "bash-5.2", "PS C:\app". */
static bool is_place(struct str text, char sign)
{
	const char *at = str_find_char(text, '@');

	if (has_any(text, "<\"`") || str_find(text, STR("::")))
		return false;
	if (sign == '>' && text.len > 2 &&
	    (str_starts_with(text, STR("PS ")) || str_starts_with(str_skip(text, 1), STR(":\\"))))
		return true;
	if (at)
		return at > text.ptr && is_name_char(at[-1]) && at + 1 < str_end(text) &&
		       is_name_char(at[1]) && !str_find_char(str_between(text.ptr, at), ' ');
	return str_starts_with(text, STR("~/")) || str_equal(str_trim(text), STR("~")) ||
	       text.ptr[0] == '/' || (str_find(text, STR("sh-")) && is_digit(str_end(text)[-1]));
}

/* Folded stacks have ';' between frames, and commands have a blank after it. */
static bool may_be_command(struct str text)
{
	if (text.len && !is_alpha(*text.ptr) && !has_any(str_take(text, 1), "./~"))
		return false;
	for (str_split(&text, ';'); text.len; str_split(&text, ';')) {
		if (!is_blank(*text.ptr))
			return false;
	}
	return true;
}

static bool is_plain_prompt(struct str line)
{
	static const char *const arrows[] = { "\u276f ", "\u279c " };
	size_t len = 0;

	line = str_trim(line);
	/* Python's and conda's environments put their name first. */
	if (str_starts_with(line, STR("(")))
		str_take_word(&line);
	for (size_t i = 0; i < ARRAY_LEN(arrows) && line.len && (*line.ptr & 0x80); i++) {
		if (str_cut_prefix(&line, str_from(arrows[i])))
			return may_be_command(str_trim_left(line));
	}
	for (; len < line.len && len < PROMPT_LEN_MAX && line.ptr[len] != ';'; len++) {
		char c = line.ptr[len];

		if (c != '$' && c != '#' && c != '%' && c != '>')
			continue;

		struct str command = str_skip(line, len + 1);
		/* Only Windows puts no blank before the command. */
		if (command.len && !is_blank(*command.ptr) && (c != '>' || line.ptr[1] != ':'))
			continue;
		return (len ? is_place(str_take(line, len), c) : c != '#') &&
		       may_be_command(str_trim_left(command));
	}
	return false;
}

bool pasted_is_prompt(struct str line)
{
	if (!line.len || *line.ptr != ESCAPE)
		return is_plain_prompt(line);

	struct buf copy = { 0 };
	bool is_prompt = is_plain_prompt(pasted_plain_line(line, &copy));

	buf_deinit(&copy);
	return is_prompt;
}

static bool is_rule_char(char c)
{
	return c == '-' || c == '=';
}

static bool is_numeral(char c)
{
	return is_digit(c) || c == '.';
}

/* The line without the numbers at its end. */
static struct str without_weights(struct str line)
{
	for (;;) {
		struct str rest = line;

		while (rest.len && is_numeral(str_end(rest)[-1]))
			rest.len--;
		if (!rest.len || rest.len == line.len || !is_blank(str_end(rest)[-1]))
			return line;
		line = str_trim_right(rest);
	}
}

/* A script's frame, as in "JS:*f /a.js:41:15" or "py::f:/a.py". Prose has a blank there. */
static bool starts_with_tag(struct str words)
{
	struct str word = str_split(&words, ' ');

	str_split(&word, ':');
	return word.len;
}

static enum title_evidence judge_title(struct str words, struct str below)
{
	bool is_phrase = str_find_char(words, ' '), has_stacks = false;
	struct str next = STR("");

	if (!is_alpha(*words.ptr) || has_any(words, ";<`[") || str_find(words, STR("::")) ||
	    starts_with_tag(words) || !(is_phrase || (*words.ptr >= 'A' && *words.ptr <= 'Z')))
		return TITLE_NONE;
	for (struct str rest = below; rest.len && !next.len;)
		next = str_trim(str_split(&rest, '\n'));
	if (meta_is_line(next) || (next.len > 2 && str_all(next, is_rule_char)))
		return TITLE_CERTAIN;

	bool is_above_prose = next.len && is_alpha(*next.ptr) && !str_find_char(next, ';') &&
			      without_weights(next).len == next.len && !pasted_is_prompt(next);
	while (below.len) {
		struct str line = str_trim(str_split(&below, '\n'));

		if (str_starts_with(line, words))
			return TITLE_NONE;
		has_stacks |= str_find_char(line, ';') != NULL;
	}
	return (is_phrase || is_above_prose) && has_stacks ? TITLE_LIKELY : TITLE_NONE;
}

enum title_evidence pasted_find_title(struct str head, uint64_t *line_number)
{
	for (*line_number = 1; head.len; ++*line_number) {
		struct str line = str_trim(str_split(&head, '\n'));
		struct str words = without_weights(line);

		/* No title stands between the metadata and its stacks. */
		if (meta_is_line(line))
			break;
		if (words.len < line.len && *line.ptr != '#' && !pasted_is_prompt(line))
			return judge_title(words, head);
	}
	return TITLE_NONE;
}
