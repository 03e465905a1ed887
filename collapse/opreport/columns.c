#include "collapse/opreport/columns.h"

enum column_kind {
	COLUMN_ADDRESS,
	COLUMN_COUNT,
	COLUMN_DERIVED,
	COLUMN_POSITION,
	COLUMN_IMAGE,
	COLUMN_APPLICATION,
	COLUMN_SYMBOL,
};

#define POSITION_WIDTH 28
#define NAME_WIDTH 25

static const struct title {
	const char *text;
	enum column_kind kind;
} titles[] = {
	{ "vma", COLUMN_ADDRESS },
	{ "samples", COLUMN_COUNT },
	{ "%", COLUMN_DERIVED },
	{ "cum. samples", COLUMN_DERIVED },
	{ "cum. %", COLUMN_DERIVED },
	{ "diff %", COLUMN_DERIVED },
	{ "linenr info", COLUMN_POSITION },
	{ "image name", COLUMN_IMAGE },
	{ "app name", COLUMN_APPLICATION },
	{ "symbol name", COLUMN_SYMBOL },
};

static const struct title *take_title(struct str *line)
{
	for (size_t i = 0; i < ARRAY_LEN(titles); i++) {
		if (str_cut_prefix(line, str_from(titles[i].text))) {
			str_cut_prefix(line, STR("|"));
			*line = str_trim_left(*line);
			return &titles[i];
		}
	}
	return NULL;
}

bool columns_parse_heading(struct columns *columns, struct str line)
{
	struct columns found = { .lists_images = str_ends_with(line, STR("|")) };

	for (const struct title *title; (title = take_title(&line));) {
		vec_push(&found.kinds, title->kind);
		found.class_count += title->kind == COLUMN_COUNT;
	}
	if (found.lists_images)
		vec_push(&found.kinds, COLUMN_SYMBOL);
	if (line.len || !found.class_count || vec_last(&found.kinds) != COLUMN_SYMBOL) {
		vec_deinit(&found.kinds);
		return false;
	}
	vec_deinit(&columns->kinds);
	*columns = found;
	return true;
}

/*
 * A field is padded to its width, and a longer one pushes the rest to the right. Paths and
 * "anon (tgid:1 range:0x1-0x2)" hold single spaces of their own.
 */
static struct str take_field(struct str *line, size_t width)
{
	size_t len = 0, depth = 0;

	for (; len < line->len; len++) {
		char c = line->ptr[len];

		depth += (c == '(') - (c == ')' && depth);
		if (c == '\t' || (c == ' ' && !depth && len + 1 >= width) ||
		    (c == ' ' && len + 1 < line->len && is_blank(line->ptr[len + 1])))
			break;
	}

	struct str field = str_take(*line, len);
	*line = str_trim_left(str_skip(*line, len));
	return field;
}

/* "25.38", "0", "1.2e-04"; in a comparison of two profiles, "+3.1", "+++" and "---" too. */
static bool is_in_percentage(char c)
{
	return is_digit(c) || c == '.' || c == ',' || c == 'e' || c == '+' || c == '-';
}

static bool take_column(enum column_kind kind, struct str *line, struct table_row *row)
{
	uint64_t count = 0;

	switch (kind) {
	case COLUMN_ADDRESS:
		row->symbol.tag = take_field(line, 0);
		return str_all(row->symbol.tag, is_hex);
	case COLUMN_COUNT:
		if (!str_to_u64(take_field(line, 0), &count))
			return false;
		vec_push(&row->counts, count);
		return true;
	case COLUMN_DERIVED:
		return str_all(take_field(line, 0), is_in_percentage);
	case COLUMN_POSITION:
		row->symbol.position = take_field(line, POSITION_WIDTH);
		return true;
	case COLUMN_IMAGE:
		row->symbol.image = take_field(line, NAME_WIDTH);
		return true;
	case COLUMN_APPLICATION:
		row->application = take_field(line, NAME_WIDTH);
		return true;
	default:
		row->symbol.name = *line;
		return line->len > 0;
	}
}

const char *columns_parse_row(const struct columns *columns, struct str line, struct table_row *row)
{
	row->symbol = (struct report_symbol){ STR(""), STR(""), STR(""), STR("") };
	row->application = STR("");
	row->counts.count = 0;
	vec_foreach (kind, &columns->kinds) {
		if (!take_column(*kind, &line, row))
			return *kind == COLUMN_SYMBOL
				       ? "the row lacks a name, or its columns' padding"
				       : "not a row of opreport's table";
	}
	/* The image has no column when every symbol is in its own application. */
	if (!row->symbol.image.len)
		row->symbol.image = row->application;
	return NULL;
}
