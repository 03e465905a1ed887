/* Byte strings that point into someone else's memory. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Any bytes, NUL included; not terminated. */
struct str {
	const char *ptr;
	size_t len;
};

/* Before version 11, GCC takes a designated initializer that holds a STR() for a positional one. */
#if __GNUC__ < 11 && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif

#define STR(literal) ((struct str){ "" literal, sizeof(literal) - 1 })

/* The arguments for printf's "%.*s", cut to a length that suits a message. */
#define STR_BRIEF(s) (int)((s).len < 80 ? (s).len : 80), (s).ptr

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_alpha(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_hex(char c)
{
	return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/* Whether it can be part of an identifier, in any of the languages that are profiled. */
static inline bool is_name_char(char c)
{
	return is_alpha(c) || is_digit(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static inline struct str str_from(const char *text)
{
	return (struct str){ text, strlen(text) };
}

static inline struct str str_between(const char *start, const char *end)
{
	return (struct str){ start, (size_t)(end - start) };
}

static inline const char *str_end(struct str s)
{
	return s.ptr + s.len;
}

/* The first n bytes, and what follows them. n is at most s.len. */
static inline struct str str_take(struct str s, size_t n)
{
	return (struct str){ s.ptr, n };
}

static inline struct str str_skip(struct str s, size_t n)
{
	return (struct str){ s.ptr + n, s.len - n };
}

static inline bool str_equal(struct str a, struct str b)
{
	return a.len == b.len && (!a.len || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_starts_with(struct str s, struct str prefix)
{
	return s.len >= prefix.len && str_equal(str_take(s, prefix.len), prefix);
}

static inline bool str_ends_with(struct str s, struct str suffix)
{
	return s.len >= suffix.len && str_equal(str_skip(s, s.len - suffix.len), suffix);
}

/* Removes the prefix or the suffix from *s, if it is there, and says whether it was. */
static inline bool str_cut_prefix(struct str *s, struct str prefix)
{
	if (!str_starts_with(*s, prefix))
		return false;
	*s = str_skip(*s, prefix.len);
	return true;
}

static inline bool str_cut_suffix(struct str *s, struct str suffix)
{
	if (!str_ends_with(*s, suffix))
		return false;
	s->len -= suffix.len;
	return true;
}

static inline struct str str_trim_left(struct str s)
{
	while (s.len && is_blank(*s.ptr))
		s = str_skip(s, 1);
	return s;
}

static inline struct str str_trim_right(struct str s)
{
	while (s.len && is_blank(s.ptr[s.len - 1]))
		s.len--;
	return s;
}

static inline struct str str_trim(struct str s)
{
	return str_trim_left(str_trim_right(s));
}

/* Returns the leading bytes that pass the test, and moves *rest past them. */
static inline struct str str_take_while(struct str *rest, bool (*test)(char))
{
	size_t len = 0;

	while (len < rest->len && test(rest->ptr[len]))
		len++;

	struct str run = str_take(*rest, len);
	*rest = str_skip(*rest, len);
	return run;
}

/* How many leading bytes pass the test. */
static inline size_t str_span(struct str s, bool (*test)(char))
{
	return str_take_while(&s, test).len;
}

/* What follows the last blank. */
static inline struct str str_last_word(struct str s)
{
	const char *start = str_end(s);

	while (start > s.ptr && !is_blank(start[-1]))
		start--;
	return str_between(start, str_end(s));
}

/* Returns what precedes the first blank, and moves *rest past that and the blanks after it. */
static inline struct str str_take_word(struct str *rest)
{
	size_t len = 0;

	while (len < rest->len && !is_blank(rest->ptr[len]))
		len++;

	struct str word = str_take(*rest, len);
	*rest = str_trim_left(str_skip(*rest, len));
	return word;
}

/* The first c, the last c or the first needle in s; NULL if there is none. */
static inline const char *str_find_char(struct str s, char c)
{
	return s.len ? memchr(s.ptr, c, s.len) : NULL;
}

static inline const char *str_find_last_char(struct str s, char c)
{
	return s.len ? memrchr(s.ptr, c, s.len) : NULL;
}

static inline const char *str_find(struct str s, struct str needle)
{
	return s.len ? memmem(s.ptr, s.len, needle.ptr, needle.len) : NULL;
}

/* Bytewise order, with memcmp's result. */
int str_compare(struct str a, struct str b);

/* The number of leading bytes that a and b share. */
size_t str_common_prefix(struct str a, struct str b);

/* Whether s is not empty and every byte passes the test. */
bool str_all(struct str s, bool (*test)(char));

/* Digits, after a minus sign or none. */
static inline bool str_is_integer(struct str s)
{
	str_cut_prefix(&s, STR("-"));
	return str_all(s, is_digit);
}

/* Returns what precedes the first separator (all of *rest if none) and moves *rest past it. */
struct str str_split(struct str *rest, char separator);

/* A copy with a NUL after it, which the caller frees. It ends at the first NUL in s, if any. */
char *str_dup(struct str s);

/* What follows the last '/'. */
struct str str_basename(struct str path);

/* Reads all of s as a number with no sign or prefix. False if it is not one, or overflows. */
bool str_to_u64(struct str s, uint64_t *ret);
bool str_hex_to_u64(struct str s, uint64_t *ret);
