#include "demangle/shorten.h"

#include "lib/frame.h"

#define ELLIPSIS "\xe2\x80\xa6"

static size_t match_any(struct str text, const char *const *choices)
{
	for (; *choices; choices++) {
		if (str_starts_with(text, str_from(*choices)))
			return strlen(*choices);
	}
	return 0;
}

/* The length of an operator's name, such as "operator<<", that starts at `at`; or 0. */
static size_t operator_len(struct str name, size_t at)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
					     ">=",  "->",  "--",  "()",  "<",  ">",  NULL };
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
		return operator_len(name, at);
	/* A shift; but an empty pack can leave "f<g<void ()>>(int)" without its space. */
	if (str_starts_with(rest, STR(">>(")) && open_angles != 2)
		return 2;
	return match_any(rest, after_operand);
}

/* The index of the '>' that closes the '<' at `open`, or 0. */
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

/* The index of the ')' that closes the '(' at `open`, or 0. D's arguments may be any literal. */
static size_t find_closing_paren(struct str name, size_t open)
{
	size_t parens = 1;
	bool in_string = false;

	for (size_t at = open + 1; at < name.len; at++) {
		char c = name.ptr[at];

		if (!in_string && c == '\'' && at + 2 < name.len && name.ptr[at + 2] == '\'')
			at += 2;
		else if (c == '"')
			in_string = !in_string;
		else if (c == '(' && !in_string)
			parens++;
		else if (c == ')' && !in_string && --parens == 0)
			return at;
	}
	return 0;
}

/*
 * Arguments follow a name. Any other '<' starts a part of the name itself, as in Rust's
 * "<T as Trait>::f", Java's "Foo::<init>" and Python's "py::<module>".
 */
static bool opens_arguments(struct str name, size_t at)
{
	static const char *const parts_of_names[] = { "<impl ",  "<init>",   "<clinit>",
						      "<lambda", "<unnamed", "<anonymous",
						      NULL };
	struct str before = str_take(name, at);

	if (str_ends_with(before, STR("::")))
		return !str_equal(before, STR("py::")) &&
		       !match_any(str_skip(name, at), parts_of_names);
	if (!at)
		return false;

	/* The signs that can end an operator's name, an ABI tag or a closure. */
	char last = name.ptr[at - 1];
	size_t signs = 0;
	while (signs < at && signs < 4 && name.ptr[at - signs - 1] &&
	       strchr("<>=!+-*/%^&|~,()[] ", name.ptr[at - signs - 1]))
		signs++;
	return is_name_char(last) || last == ']' || last == '}' ||
	       str_ends_with(str_take(name, at - signs), STR("operator"));
}

void shorten_name(struct buf *buf, struct str name)
{
	size_t copied = 0;

	for (size_t at = 0; at < name.len; at++) {
		size_t token = operator_len(name, at);
		size_t close;

		if (token) {
			at += token - 1;
			continue;
		}
		if (name.ptr[at] == '[' && at && (token = frame_version_tag_len(str_skip(name, at)))) {
			buf_add(buf, str_between(name.ptr + copied, name.ptr + at));
			copied = at + token;
			/* "operator< <int>" */
			if (name.ptr[at - 1] == '<' && copied < name.len && name.ptr[copied] == '<')
				buf_add_char(buf, ' ');
			at = copied - 1;
			continue;
		}
		if (name.ptr[at] == '<' && opens_arguments(name, at))
			close = find_closing_angle(name, at);
		else if (name.ptr[at] == '(' && at > 1 && name.ptr[at - 1] == '!' &&
			 is_name_char(name.ptr[at - 2]) &&
			 !str_ends_with(str_take(name, at), STR("operator!")))
			close = find_closing_paren(name, at);
		else
			continue;
		if (!close)
			break;
		if (close > at + 1) {
			buf_add(buf, str_between(name.ptr + copied, name.ptr + at + 1));
			buf_add(buf, STR(ELLIPSIS));
			copied = close;
		}
		at = close;
	}
	buf_add(buf, str_skip(name, copied));
}
