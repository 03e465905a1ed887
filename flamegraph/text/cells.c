#include "flamegraph/text/cells.h"

#include <errno.h>
#include <wchar.h>

#include "lib/base/utf8.h"
#include "lib/names/label.h"

#define SOFT_HYPHEN 0xad

struct range {
	uint32_t first, last;
};

static const struct range unsteady[] = {
	{ SOFT_HYPHEN, SOFT_HYPHEN }, { 0x061c, 0x061c }, { 0x200b, 0x200f }, { 0x2028, 0x202e },
	{ 0x2060, 0x206f },           { 0xfe00, 0xfe0f }, { 0xfeff, 0xfeff }, { 0x1f3fb, 0x1f3ff },
};

/* The main blocks, for a machine with no C.UTF-8 locale. */
static const struct range accents[] = { { 0x0300, 0x036f },
					{ 0x20d0, 0x20ff },
					{ 0x3099, 0x309a } };
static const struct range wide[] = {
	{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf }, { 0xac00, 0xd7a3 },   { 0xf900, 0xfaff },
	{ 0xff01, 0xff60 }, { 0xffe0, 0xffe6 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
};

static bool is_in(uint32_t c, const struct range *ranges, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (c >= ranges[i].first && c <= ranges[i].last)
			return true;
	}
	return false;
}

void ruler_init(struct ruler *ruler)
{
	errno = 0;
	ruler->own = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	die_if_enomem();
	ruler->previous = ruler->own ? uselocale(ruler->own) : (locale_t)0;
}

void ruler_deinit(struct ruler *ruler)
{
	if (!ruler->own)
		return;
	uselocale(ruler->previous);
	freelocale(ruler->own);
}

/* -1 for a character that is not known. */
static int width_of(const struct ruler *ruler, uint32_t c)
{
	if (ruler->own)
		return wcwidth((wchar_t)c);
	return is_in(c, accents, ARRAY_LEN(accents)) ? 0 : 1 + is_in(c, wide, ARRAY_LEN(wide));
}

size_t cells_add(struct buf *buf, const struct ruler *ruler, struct str text)
{
	size_t cells = 0;

	while (text.len) {
		const char *start = text.ptr;
		uint32_t c = utf8_next(&text);
		int width = width_of(ruler, c);

		if (is_in(c, unsteady, ARRAY_LEN(unsteady)))
			continue;
		buf_add(buf, width < 0 ? STR(UTF8_REPLACEMENT) : str_between(start, text.ptr));
		cells += width < 0 ? 1 : (size_t)width;
	}
	return cells;
}

/* label_add() allows for an unknown font, and never counts less than a terminal does. */
size_t cells_add_label(struct buf *buf, const struct ruler *ruler, struct str text,
		       struct str brief, size_t cells)
{
	size_t start = buf->len, used = cells_add(buf, ruler, text);
	size_t overcount = label_columns(text, 3 * text.len) - used;
	struct buf label = { 0 };

	for (size_t columns = cells + (overcount < cells ? overcount : cells); used > cells;
	     columns--) {
		label.len = 0;
		buf->len = start;
		label_add(&label, text, brief, columns);
		used = cells_add(buf, ruler, buf_str(&label));
	}
	buf_deinit(&label);
	return used;
}
