#include "lib/names/brackets.h"

static size_t match_any(struct str text, const char *const *choices)
{
	for (; *choices; choices++) {
		if (str_starts_with(text, str_from(*choices)))
			return strlen(*choices);
	}
	return 0;
}

size_t brackets_operator_len(struct str name, size_t at)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=",
					     "->",  "--",  "()",  "[]",  "<",  ">",  "/",  NULL };
	struct str rest = str_skip(name, at);

	if (name.ptr[at] != 'o' || (at && is_name_char(name.ptr[at - 1])) ||
	    !str_cut_prefix(&rest, STR("operator")))
		return 0;

	size_t len = match_any(rest, signs);
	/* Debug information has "operator<<int>", where the second '<' opens the arguments. */
	if (len && len < rest.len && rest.ptr[len - 1] == '<' && is_name_char(rest.ptr[len]))
		len--;
	return len ? strlen("operator") + len : 0;
}

/* The length of a token at `at` whose brackets open and close nothing; or 0. */
static size_t bracket_token_len(struct str name, size_t at, size_t open_angles)
{
	/* In an expression, libiberty puts operands in parentheses, and always those of '>'. */
	static const char *const after_operand[] = { "<=>", "<<", "<=", "<", ">=", NULL };
	struct str rest = str_skip(name, at);

	if (str_starts_with(rest, STR("->")))
		return 2;
	if (rest.len >= 3 && rest.ptr[0] == '\'' && rest.ptr[2] == '\'')
		return 3;
	if (!at || name.ptr[at - 1] != ')' || str_ends_with(str_take(name, at), STR("operator()")))
		return brackets_operator_len(name, at);
	/* A shift; but an empty pack can leave "f<g<void ()>>(int)" without its space. */
	if (str_starts_with(rest, STR(">>(")) && open_angles != 2)
		return 2;
	return match_any(rest, after_operand);
}

/* An angle bracket in parentheses is an operator. */
static size_t find_closing_angle(struct str name, size_t open)
{
	size_t angles = 1, parens = 0;

	for (size_t at = open + 1; at < name.len; at++) {
		size_t token = bracket_token_len(name, at, angles);
		char c = name.ptr[at];

		if (token)
			at += token - 1;
		else if (c == '(')
			parens++;
		else if (c == ')' && parens)
			parens--;
		else if (c == '<' && !parens)
			angles++;
		else if (c == '>' && !parens && --angles == 0)
			return at;
	}
	return 0;
}

size_t brackets_find_closing(struct str name, size_t open)
{
	char opening = name.ptr[open], closing = brackets_closing_of(opening);
	size_t depth = 1;
	bool in_string = false;

	if (opening == '<')
		return find_closing_angle(name, open);
	/* D's template arguments may be any literal. */
	for (size_t at = open + 1; at < name.len; at++) {
		char c = name.ptr[at];

		if (!in_string && c == '\'' && at + 2 < name.len && name.ptr[at + 2] == '\'')
			at += 2;
		else if (c == '"')
			in_string = !in_string;
		else if (c == opening && !in_string)
			depth++;
		else if (c == closing && !in_string && --depth == 0)
			return at;
	}
	return 0;
}

const char *brackets_last_group(struct str text)
{
	size_t depth = 0;

	if (!str_ends_with(text, STR(")")))
		return NULL;
	for (size_t i = text.len; i--;) {
		if (text.ptr[i] == ')')
			depth++;
		else if (text.ptr[i] == '(' && --depth == 0)
			return text.ptr + i;
	}
	return NULL;
}
