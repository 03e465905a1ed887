/* The table for a terminal. */
#include "filters/preport/change_columns.h"
#include "filters/preport/names.h"
#include "filters/preport/same_name.h"
#include "lib/base/utf8.h"
#include "lib/io/terminal.h"
#include "lib/names/label.h"

#define SHARE_COLUMNS 7
#define GAP "  "
/* If the amounts would leave the names less than this, only the shares are shown. */
#define NAME_COLUMNS_MIN 20
/* A differential leaves out figures to give the names this many. */
#define CHANGED_NAME_COLUMNS 26

struct table {
	const struct report *report;
	struct terminal terminal;
	struct units units;
	size_t amount_columns;         /* 0 if amounts are not shown */
	struct change_columns changes; /* in a differential, in place of amounts and shares */
	size_t name_columns;
	struct str *differences; /* from same_name_find_differences() */
	struct buf cell;
	struct buf *text;
};

static struct str amount_of(struct table *table, struct weight weight)
{
	table->cell.len = 0;
	units_add_cell(&table->cell, &table->units, weight);
	return buf_str(&table->cell);
}

/* Returns the columns that the figures take. */
static size_t measure_costs(struct table *table)
{
	size_t columns = table->terminal.columns, shares = 2 * (SHARE_COLUMNS + strlen(GAP));

	table->amount_columns = strlen("Total");
	vec_foreach (row, &table->report->rows) {
		const struct weight weights[] = { row->cost.self, row->cost.total };

		for (size_t i = 0; i < ARRAY_LEN(weights); i++) {
			size_t width = terminal_narrow_columns(amount_of(table, weights[i]));

			if (width > table->amount_columns)
				table->amount_columns = width;
		}
	}

	size_t taken = shares + 2 * (table->amount_columns + 1);
	if (taken + NAME_COLUMNS_MIN > columns) {
		table->amount_columns = 0;
		taken = shares;
	}
	return taken;
}

static void measure(struct table *table)
{
	size_t columns = table->terminal.columns;
	size_t room = columns > CHANGED_NAME_COLUMNS ? columns - CHANGED_NAME_COLUMNS : 0;
	size_t taken = table->report->changes ? change_columns_init(&table->changes, table->report,
								    &table->terminal, room)
					      : measure_costs(table);

	if (columns == SIZE_MAX)
		table->name_columns = columns;
	else
		table->name_columns =
			columns > taken + strlen("Function") ? columns - taken : strlen("Function");
}

static void add_titles(struct table *table)
{
	const char *word = grouping_words[table->report->costs->grouping];
	const char *const titles[][2] = { { "Self", "Self%" }, { "Total", "Total%" } };
	struct buf *text = table->text;

	terminal_start_style(&table->terminal, text, STYLE_BOLD);
	if (table->report->changes)
		change_columns_add_titles(&table->changes, text);
	for (size_t i = 0; !table->report->changes && i < ARRAY_LEN(titles); i++) {
		if (table->amount_columns)
			buf_printf(text, "%*s ", (int)table->amount_columns, titles[i][0]);
		buf_printf(text, "%*s" GAP, SHARE_COLUMNS, titles[i][1]);
	}
	buf_printf(text, "%c%s", word[0] - 'a' + 'A', word + 1);
	terminal_end_style(&table->terminal, text, STYLE_BOLD);
	buf_add_char(text, '\n');
}

static void add_weight(struct table *table, struct weight weight)
{
	double share = overview_share(&table->report->costs->overview, weight);
	const char *style = share > 0 ? terminal_style_of_share(share) : STYLE_FAINT;
	struct buf *text = table->text;

	terminal_start_style(&table->terminal, text, style);
	if (table->amount_columns) {
		terminal_add_right_aligned(text, amount_of(table, weight), table->amount_columns);
		buf_add_char(text, ' ');
	}
	table->cell.len = 0;
	units_add_share(&table->cell, share);
	terminal_add_right_aligned(text, buf_str(&table->cell), SHARE_COLUMNS);
	terminal_end_style(&table->terminal, text, style);
	buf_add(text, STR(GAP));
}

/* A name that would look like another's gives part of its room to where they differ. */
static void add_name(struct table *table, const struct row *row, size_t columns)
{
	const struct group *groups = table->report->costs->groups.items;
	struct str difference = row->group ? table->differences[row->group - groups] : STR("");
	struct buf *text = table->text;
	size_t start = text->len;

	if (!difference.len || columns < NAME_COLUMNS_MIN) {
		names_add(text, table->report, row, columns);
		return;
	}
	names_add(text, table->report, row, columns * 3 / 5);
	buf_add(text, difference.len < row->key.len ? STR(GAP ELLIPSIS) : STR(GAP));
	columns -= label_columns(str_skip(buf_str(text), start), columns);
	start = text->len;
	utf8_add_printable(text, difference);
	label_shorten(text, start, columns);
}

static void add_row(struct table *table, struct branches *branches, const struct row *row)
{
	const char *style = row->subject && row->role == ROLE_GROUP ? STYLE_BOLD : STYLE_PLAIN;
	size_t columns = table->name_columns;
	struct buf *text = table->text;

	if (table->report->changes) {
		change_columns_add_row(&table->changes, row, text);
	} else {
		add_weight(table, row->cost.self);
		add_weight(table, row->cost.total);
	}

	size_t start = text->len;
	branches_add_next(branches, text, columns / 2);
	if (columns != SIZE_MAX)
		columns -= terminal_narrow_columns(str_skip(buf_str(text), start));
	terminal_start_style(&table->terminal, text, style);
	add_name(table, row, columns);
	terminal_end_style(&table->terminal, text, style);
	buf_add_char(text, '\n');
}

/* Breaks the lines at blanks, so that they fit. */
static void add_wrapped(struct table *table, struct str lines)
{
	size_t columns = table->terminal.columns;

	while (lines.len) {
		struct str line = str_split(&lines, '\n');

		for (size_t used = 0; line.len;) {
			struct str word = str_split(&line, ' ');
			size_t width = label_columns(word, columns);

			if (used && used + 1 + width > columns) {
				buf_add_char(table->text, '\n');
				used = 0;
			} else if (used) {
				buf_add_char(table->text, ' ');
				used++;
			}
			buf_add(table->text, word);
			label_shorten(table->text, table->text->len - word.len, columns);
			used += width;
		}
		buf_add_char(table->text, '\n');
	}
}

void write_text(const struct report *report, struct output *out)
{
	struct table table = { report, terminal_at(out->fd), report->costs->overview.units,
			       .text = &out->buf };
	struct branches branches;
	struct buf lines = { 0 };

	measure(&table);
	table.differences = same_name_find_differences(report, table.name_columns);
	report_add_heading(&lines, report);
	add_wrapped(&table, buf_str(&lines));
	buf_add_char(&out->buf, '\n');
	add_titles(&table);
	branches_init(&branches, report);
	vec_foreach (row, &report->rows) {
		if (row > report->rows.items && row->subject != row[-1].subject)
			buf_add_char(&out->buf, '\n');
		add_row(&table, &branches, row);
		output_drain(out);
	}
	lines.len = 0;
	if (cells_have_noise(report))
		buf_add(&lines, STR(NOISE_KEY "\n"));
	names_add_footer(&lines, report);
	add_wrapped(&table, buf_str(&lines));
	branches_deinit(&branches);
	buf_deinit(&lines);
	buf_deinit(&table.cell);
	free(table.differences);
}
