#include "lib/names/label.h"

#include "lib/base/utf8.h"
#include "lib/names/short_name.h"

#define COLUMNS_MIN 3
#define SCOPE_COLUMNS_MIN 4
/* From Hangul on, characters are wide, or come from a fallback font in which they may be. */
#define FIRST_WIDE 0x1100
#define ELLIPSIS_CODE 0x2026

/* Takes the longest start that fits off *text, and returns its columns. Breaks take no room. */
static size_t take_columns(struct str *text, size_t limit)
{
	size_t columns = 0;

	while (text->len) {
		struct str rest = *text;
		uint32_t c = utf8_next(&rest);
		size_t width = c >= FIRST_WIDE && c != ELLIPSIS_CODE ? 2 : c != SHORT_NAME_BREAK;

		if (columns + width > limit)
			break;
		columns += width;
		*text = rest;
	}
	return columns;
}

size_t label_columns(struct str text, size_t limit)
{
	size_t columns = take_columns(&text, limit);

	return text.len ? limit + 1 : columns;
}

static bool fits(struct str text, size_t columns)
{
	/* No character has more columns than bytes. */
	return text.len <= columns || label_columns(text, columns) <= columns;
}

void label_shorten(struct buf *buf, size_t start, size_t columns)
{
	struct str rest = str_skip(buf_str(buf), start);

	if (fits(rest, columns))
		return;
	take_columns(&rest, columns ? columns - 1 : 0);
	buf->len -= rest.len;
	buf_add(buf, STR(ELLIPSIS));
}

/* Adds as much of the scope as leaves room for the own name: "InstComb…::", before "run". */
static void add_start_of_scope(struct buf *buf, struct str scope, struct str own, size_t columns)
{
	struct str name = scope;
	size_t start = buf->len;

	while (name.len && str_find_char(STR(":./"), name.ptr[name.len - 1]))
		name.len--;

	struct str separator = str_skip(scope, name.len);
	size_t taken = separator.len + label_columns(own, columns);
	if (taken + SCOPE_COLUMNS_MIN > columns)
		return;
	buf_add(buf, name);
	label_shorten(buf, start, columns - taken);
	buf_add(buf, separator);
}

void label_add(struct buf *buf, struct str text, struct str brief, size_t columns)
{
	struct str rest = !brief.len || fits(text, columns) ? text : brief;
	size_t start = buf->len;

	if (columns < COLUMNS_MIN)
		return;
	for (size_t room = columns; !fits(rest, room) && str_find_char(rest, SHORT_NAME_BREAK);) {
		struct str scope = str_split(&rest, SHORT_NAME_BREAK);

		room = columns - 1;
		if (!str_find_char(rest, SHORT_NAME_BREAK))
			add_start_of_scope(buf, scope, rest, columns);
		else if (fits(rest, room))
			buf_add(buf, STR(ELLIPSIS));
	}
	while (rest.len)
		buf_add(buf, str_split(&rest, SHORT_NAME_BREAK));
	label_shorten(buf, start, columns);
}

struct str label_difference(struct str name, struct str other, size_t back_max)
{
	size_t start = str_common_prefix(name, other);

	for (size_t back = 0; back < back_max && start && is_alpha(name.ptr[start - 1]); back++)
		start--;
	while (start && start < name.len && (name.ptr[start] & 0xc0) == 0x80)
		start--;
	return str_skip(name, start);
}

size_t label_add_name(struct buf *buf, struct str name, size_t columns)
{
	size_t start = buf->len;

	utf8_add_printable(buf, name);
	if (columns == SIZE_MAX)
		return 0;
	if (!fits(str_skip(buf_str(buf), start), columns)) {
		struct buf text = { 0 }, brief = { 0 };

		buf_add(&text, str_skip(buf_str(buf), start));
		buf->len = start;
		short_name_add(&brief, buf_str(&text));
		label_add(buf, buf_str(&text), buf_str(&brief), columns);
		buf_deinit(&text);
		buf_deinit(&brief);
	}
	return label_columns(str_skip(buf_str(buf), start), columns);
}
