#include "lib/base/str.h"

#include "lib/base/mem.h"

int str_compare(struct str a, struct str b)
{
	size_t len = a.len < b.len ? a.len : b.len;
	int order = len ? memcmp(a.ptr, b.ptr, len) : 0;

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

size_t str_common_prefix(struct str a, struct str b)
{
	size_t len = a.len < b.len ? a.len : b.len;
	size_t at = 0;

	/* Neighbouring folded lines share kilobytes, so narrow down from libc's vector compare. */
	while (len - at >= 256 && memcmp(a.ptr + at, b.ptr + at, 256) == 0)
		at += 256;
	while (len - at >= 8 && memcmp(a.ptr + at, b.ptr + at, 8) == 0)
		at += 8;
	while (at < len && a.ptr[at] == b.ptr[at])
		at++;
	return at;
}

bool str_all(struct str s, bool (*test)(char))
{
	for (size_t i = 0; i < s.len; i++) {
		if (!test(s.ptr[i]))
			return false;
	}
	return s.len > 0;
}

struct str str_split(struct str *rest, char separator)
{
	const char *found = str_find_char(*rest, separator);
	struct str head = found ? str_between(rest->ptr, found) : *rest;

	if (rest->len)
		*rest = str_skip(*rest, head.len + (found != NULL));
	return head;
}

struct str str_basename(struct str path)
{
	const char *slash = str_find_last_char(path, '/');

	return slash ? str_between(slash + 1, str_end(path)) : path;
}

bool str_to_u64(struct str s, uint64_t *ret)
{
	uint64_t value = 0;

	for (size_t i = 0; i < s.len; i++) {
		if (!is_digit(s.ptr[i]) || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, s.ptr[i] - '0', &value))
			return false;
	}
	*ret = value;
	return s.len > 0;
}

bool str_hex_to_u64(struct str s, uint64_t *ret)
{
	uint64_t value = 0;

	for (size_t i = 0; i < s.len; i++) {
		char c = s.ptr[i];

		if (!is_hex(c) || value >> 60)
			return false;
		value = value << 4 | (uint64_t)(is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10);
	}
	*ret = value;
	return s.len > 0;
}

char *str_dup(struct str s)
{
	return xasprintf("%.*s", (int)s.len, s.ptr);
}
