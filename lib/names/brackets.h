/* Pairs the brackets in a function's name, and tells them from the signs of operators. */
#pragma once

#include "lib/base/str.h"

static inline bool brackets_is_opening(char c)
{
	return c == '<' || c == '(' || c == '[' || c == '{';
}

static inline char brackets_closing_of(char opening)
{
	return opening == '(' ? ')' : (char)(opening + 2);
}

/*
 * The length of an operator's name that starts at `at`, if its sign could be taken for a bracket or
 * a separator, as that of "operator<<" could; or 0.
 */
size_t brackets_operator_len(struct str name, size_t at);

/* The index of the bracket that closes the one at `open`, or 0. */
size_t brackets_find_closing(struct str name, size_t open);

/* The '(' that pairs with the ')' at the end of text; NULL if either is missing. */
const char *brackets_last_group(struct str text);
