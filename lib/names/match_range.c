#include "lib/names/match_range.h"

#include <errno.h>

#include "lib/base/buf.h"

/* A dot alone would stop at a NUL. */
#define ANY_PREFIX "^(.|[^.])*("

/* An expression, as written and for text that is read from its end. */
struct both_ways {
	struct buf forward, backward;
	bool has_repetition, has_back_reference;
};

static const char *bracket_end(const char *at)
{
	at += 1 + (at[1] == '^');
	for (at += *at == ']'; *at != ']'; at++) {
		if (at[0] == '[' && strchr(":.=", at[1]))
			at = strstr(at + 2, ((const char[]){ at[1], ']', '\0' })) + 1;
	}
	return at + 1;
}

static const char *repetitions_end(const char *at)
{
	while (*at && strchr("*+?{", *at))
		at = *at == '{' ? strchr(at, '}') + 1 : at + 1;
	return at;
}

/* The assertion that holds at the same place in a reversed text; any other atom as it is. */
static struct str mirror(struct str atom)
{
	static const char *const pairs[] = { "^", "$", "\\<", "\\>", "\\`", "\\'" };

	for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
		if (str_equal(atom, str_from(pairs[i])))
			return str_from(pairs[i ^ 1]);
	}
	return atom;
}

/* Inserts the text before the last `behind` bytes. */
static void insert(struct buf *buf, size_t behind, struct str text)
{
	char *at = buf_reserve(buf, text.len) - behind;

	memmove(at + text.len, at, behind);
	memcpy(at, text.ptr, text.len);
	buf->len += text.len;
}

static void write_both_ways(struct both_ways *ways, const char *at)
{
	struct buf *backward = &ways->backward;
	VEC(size_t) groups = { 0 }; /* for each that is open, the bytes after it in `backward` */

	while (*at) {
		const char *end = *at == '[' ? bracket_end(at) : at + 1 + (*at == '\\');
		struct str atom = str_between(at, end);
		struct str repetitions = str_between(end, repetitions_end(end));

		if (*at == '(') {
			vec_push(&groups, backward->len);
			insert(backward, backward->len, STR(")"));
		} else if (*at == ')' && groups.count) {
			insert(backward, groups.items[--groups.count], repetitions);
			insert(backward, backward->len, STR("("));
		} else {
			/* One that closes nothing is literal, but would close our group. */
			atom = *at == ')' ? STR("\\)") : atom;
			insert(backward, backward->len, repetitions);
			insert(backward, backward->len, mirror(atom));
		}
		buf_add(&ways->forward, atom);
		buf_add(&ways->forward, repetitions);
		ways->has_back_reference |= *at == '\\' && at[1] >= '1' && at[1] <= '9';
		ways->has_repetition |= repetitions.len > 0;
		at = str_end(repetitions);
	}
	vec_deinit(&groups);
}

int regex_compile(regex_t *regex, const char *expression)
{
	errno = 0;

	int status = regcomp(regex, expression, REG_EXTENDED);
	die_if_enomem();
	return status;
}

bool regex_search(const regex_t *regex, const char *text, size_t group_count, regmatch_t *groups)
{
	errno = 0;

	int status = regexec(regex, text, group_count, groups, REG_STARTEND);
	die_if_enomem();
	return status == 0;
}

static bool compile_anchored(regex_t *regex, struct buf *expression)
{
	insert(expression, expression->len, STR(ANY_PREFIX));
	buf_add_char(expression, ')');
	return regex_compile(regex, buf_cstr(expression)) == 0;
}

bool match_range_init(struct match_range *range, const char *expression)
{
	struct both_ways ways = { 0 };

	write_both_ways(&ways, expression);

	bool is_usable = ways.has_repetition && !ways.has_back_reference &&
			 compile_anchored(&range->forward, &ways.forward);
	if (is_usable && !compile_anchored(&range->backward, &ways.backward)) {
		regfree(&range->forward);
		is_usable = false;
	}
	buf_deinit(&ways.forward);
	buf_deinit(&ways.backward);
	return is_usable;
}

void match_range_deinit(struct match_range *range)
{
	regfree(&range->forward);
	regfree(&range->backward);
}

/* With no place for the length, the pass ends at the first match. */
static bool match_prefix(const regex_t *regex, struct str text, size_t *longest)
{
	regmatch_t whole = { 0, (regoff_t)text.len };

	if (!regex_search(regex, text.ptr, longest != NULL, &whole))
		return false;
	if (longest)
		*longest = whole.rm_eo;
	return true;
}

bool match_range_exists(const struct match_range *range, struct str text)
{
	return match_prefix(&range->forward, text, NULL);
}

bool match_range_find(const struct match_range *range, struct str text, size_t *start, size_t *end)
{
	if (!match_prefix(&range->forward, text, end))
		return false;

	char *reversed = xmalloc(text.len + 1);
	size_t from_end = text.len;

	for (size_t i = 0; i < text.len; i++)
		reversed[i] = text.ptr[text.len - 1 - i];
	reversed[text.len] = '\0';
	match_prefix(&range->backward, (struct str){ reversed, text.len }, &from_end);
	*start = text.len - from_end;
	free(reversed);
	return true;
}
