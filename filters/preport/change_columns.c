#include "filters/preport/change_columns.h"

#define GAP "  "
#define RULE "\u2500"

static const char *const figure_titles[FIGURE_COUNT] = { "Before", "After", "Change", "Change%" };

static void measure(struct change_columns *columns)
{
	struct buf cell = { 0 };

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		size_t widest = strlen(figure_titles[figure]);

		vec_foreach (row, &columns->report->rows) {
			for (enum part part = 0; part < PART_COUNT; part++) {
				cell.len = 0;
				cells_add(&cell, columns->report, row, part, figure);

				size_t width = terminal_narrow_columns(buf_str(&cell));
				widest = width > widest ? width : widest;
			}
		}
		columns->widths[figure] = widest + 1;
		columns->part_width += widest + 1;
	}
	buf_deinit(&cell);
}

size_t change_columns_init(struct change_columns *columns, const struct report *report,
			   const struct terminal *terminal, size_t room)
{
	*columns = (struct change_columns){ .report = report, .terminal = terminal };
	measure(columns);
	for (enum figure figure = 0;; figure++) {
		size_t taken = PART_COUNT * (columns->part_width + strlen(GAP));

		if (taken <= room || figure == FIGURE_PERCENT)
			return taken;
		columns->part_width -= columns->widths[figure];
		columns->widths[figure] = 0;
	}
}

/* Adds " ── Self ──". */
static void add_ruled(struct buf *text, const char *title, size_t width)
{
	size_t rules = width - 1 - strlen(title) - 2;

	buf_add_char(text, ' ');
	for (size_t i = 0; i <= rules; i++) {
		if (i == rules / 2)
			buf_printf(text, " %s ", title);
		else
			buf_add(text, STR(RULE));
	}
}

void change_columns_add_titles(const struct change_columns *columns, struct buf *text)
{
	add_ruled(text, "Self", columns->part_width);
	buf_add(text, STR(GAP));
	add_ruled(text, "Total", columns->part_width);
	buf_add_char(text, '\n');
	for (enum part part = 0; part < PART_COUNT; part++) {
		for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
			if (columns->widths[figure])
				terminal_add_right_aligned(text, str_from(figure_titles[figure]),
							   columns->widths[figure]);
		}
		buf_add(text, STR(GAP));
	}
}

static const char *style_of(struct change change)
{
	if (!change_is_clear(change))
		return STYLE_FAINT;
	return change.verdict == VERDICT_GREW ? STYLE_RED : STYLE_CYAN;
}

void change_columns_add_row(const struct change_columns *columns, const struct row *row,
			    struct buf *text)
{
	struct buf cell = { 0 };

	for (enum part part = 0; part < PART_COUNT; part++) {
		const char *style = style_of(cells_change(columns->report, row, part));

		terminal_start_style(columns->terminal, text, style);
		for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
			if (!columns->widths[figure])
				continue;
			cell.len = 0;
			cells_add(&cell, columns->report, row, part, figure);
			terminal_add_right_aligned(text, buf_str(&cell), columns->widths[figure]);
		}
		terminal_end_style(columns->terminal, text, style);
		buf_add(text, STR(GAP));
	}
	buf_deinit(&cell);
}
