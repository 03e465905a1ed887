#include "lib/names/match_range.h"

#include "lib/base/mem.h"
#include "tests/unit/unit.h"

static uint64_t seed = 1;

static const char *pick(const char *const *choices, size_t count)
{
	return choices[random_below(&seed, (uint32_t)count)];
}

/* The greatest end is that of the longest match from some start. */
static void expect_as_regexec(const regex_t *regex, const struct match_range *range,
			      const char *expression, struct str text)
{
	size_t least = SIZE_MAX, greatest = 0, start = SIZE_MAX, end = 0;

	for (size_t at = 0; at <= text.len; at++) {
		regmatch_t match = { (regoff_t)at, (regoff_t)text.len };

		if (regexec(regex, text.ptr, 1, &match, REG_STARTEND) != 0)
			break;
		least = at ? least : (size_t)match.rm_so;
		greatest = (size_t)match.rm_eo > greatest ? (size_t)match.rm_eo : greatest;
	}
	match_range_find(range, text, &start, &end);
	if (start != least || end != greatest ||
	    match_range_exists(range, text) != (least != SIZE_MAX))
		fail_msg("/%s/ in \"%s\": %zd to %zu, not %zd to %zu", expression, text.ptr, start,
			 end, least, greatest);
}

static void random_expressions_agree_with_regexec(void **state)
{
	static const char *const tokens[] = {
		"a",       "b",    "ab",     ".",    ".*",   "*",     "+",
		"?",       "{2}",  "{,2}",   "(",    "(",    ")",     ")",
		"|",       "^",    "$",      "\\<",  "\\>",  "\\b",   "\\w",
		"\\(",     "\\.",  "[ab]",   "[^a]", "[])]", "[^]|]", "[[:alpha:](]",
		"[[.].]]", "[\\]", "(ab|b)", "]",    "}",
	};
	static const char *const bytes[] = { "a", "a", "b", "b", " ", ")", "(", "]", ".", "" };
	size_t tried = 0;

	for (int round = 0; round < 8000; round++) {
		char expression[128], *end = expression;
		struct match_range range;
		regex_t regex;

		for (uint32_t n = 1 + random_below(&seed, 7); n--;)
			end = stpcpy(end, pick(tokens, ARRAY_LEN(tokens)));
		if (regcomp(&regex, expression, REG_EXTENDED) != 0)
			continue;
		if (match_range_init(&range, expression)) {
			for (size_t len = 0; len < 12; len++) {
				char text[12] = "";

				for (size_t i = 0; i < len; i++)
					text[i] = *pick(bytes, ARRAY_LEN(bytes));
				expect_as_regexec(&regex, &range, expression,
						  (struct str){ text, len });
			}
			match_range_deinit(&range);
			tried++;
		}
		regfree(&regex);
	}
	assert_true(tried > 1000);
}

static void back_references_and_plain_words_are_declined(void **state)
{
	struct match_range range;

	assert_false(match_range_init(&range, "(a*)b\\1"));
	assert_false(match_range_init(&range, "^alloc|[*]"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_expressions_agree_with_regexec),
		cmocka_unit_test(back_references_and_plain_words_are_declined),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
