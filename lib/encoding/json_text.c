#include "lib/encoding/json_text.h"

#include "lib/encoding/json_build.h"

#define ESCAPE_LEN (sizeof("\\ufffd") - 1)
#define HIGH_HALF 0xd800
#define LOW_HALF 0xdc00
#define INT64_DIGITS 19

/* Left to itself, jansson takes a failed allocation for bad JSON, or drops a key. */
__attribute__((constructor)) static void set_allocator(void)
{
	json_set_alloc_funcs(xmalloc, free);
}

static int add_piece(const char *data, size_t size, void *buf)
{
	buf_add(buf, (struct str){ data, size });
	return 0;
}

void json_text_add(struct buf *buf, const json_t *value)
{
	if (json_dump_callback(value, add_piece, buf,
			       JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY) < 0)
		out_of_memory();
}

void json_text_add_string(struct buf *buf, struct str text)
{
	json_t *string = json_string_of(text);

	json_text_add(buf, string);
	json_decref(string);
}

uint64_t json_text_parse_cost(struct str text)
{
	/* What jansson 2.14 allocates for an object, an array, a member, a value and half a string.
	 */
	static const uint8_t costs[256] = {
		['{'] = 200, ['['] = 128, [':'] = 48, [','] = 40, ['"'] = 16
	};
	uint64_t cost = text.len;

	for (size_t i = 0; i < text.len; i++)
		cost += costs[(unsigned char)text.ptr[i]];
	return cost;
}

/* The high or the low half that an escape at the start of the text stands for, or else 0. */
static uint64_t surrogate_at(struct str text)
{
	uint64_t unit;

	if (text.len < ESCAPE_LEN || !str_cut_prefix(&text, STR("\\u")) ||
	    !str_hex_to_u64(str_take(text, 4), &unit) || (unit & 0xf800) != HIGH_HALF)
		return 0;
	return unit & 0xfc00;
}

/* Both return the length that they have dealt with. */
static size_t replace_lone_surrogate(char *text, size_t len)
{
	struct str escape = { text, len };
	uint64_t half = surrogate_at(escape);

	if (half == HIGH_HALF && surrogate_at(str_skip(escape, ESCAPE_LEN)) == LOW_HALF)
		return 2 * ESCAPE_LEN;
	if (half)
		memcpy(text, "\\ufffd", ESCAPE_LEN);
	return 2;
}

static bool is_number_char(char c)
{
	return is_digit(c) || c == '.' || c == 'e' || c == 'E' || c == '+' || c == '-';
}

static size_t replace_wide_integer(char *text, size_t len)
{
	struct str number = { text, str_span((struct str){ text, len }, is_number_char) };
	uint64_t value;

	if (number.len >= INT64_DIGITS && str_all(number, is_digit) &&
	    (!str_to_u64(number, &value) || value > INT64_MAX)) {
		/* A double has no room for the last two digits. */
		text[number.len - 2] = 'e';
		text[number.len - 1] = '2';
	}
	return number.len;
}

void json_text_make_parsable(char *text, size_t len)
{
	bool in_string = false;

	for (size_t at = 0; at < len;) {
		if (text[at] == '\\') {
			at += replace_lone_surrogate(text + at, len - at);
		} else if (!in_string && is_digit(text[at])) {
			at += replace_wide_integer(text + at, len - at);
		} else {
			/* No string spans lines, and other text may stand between documents. */
			in_string = text[at] != '\n' && in_string != (text[at] == '"');
			at++;
		}
	}
}
