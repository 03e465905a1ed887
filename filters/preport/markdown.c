/* A table in GitHub's Markdown. */
#include "lib/encoding/markdown.h"
#include "filters/preport/cells.h"
#include "filters/preport/names.h"

static void add_weight(struct buf *buf, const struct overview *overview, struct weight weight)
{
	units_add_cell(buf, &overview->units, weight);
	buf_add(buf, STR(" | "));
	units_add_share(buf, overview_share(overview, weight));
	buf_add(buf, STR(" | "));
}

static void add_changes(struct buf *buf, const struct report *report, const struct row *row)
{
	struct buf cell = { 0 };

	for (enum part part = 0; part < PART_COUNT; part++) {
		for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
			cell.len = 0;
			cells_add(&cell, report, row, part, figure);
			markdown_add_text(buf, buf_str(&cell));
			buf_add(buf, STR(" | "));
		}
	}
	buf_deinit(&cell);
}

static void add_titles(struct buf *buf, const struct report *report)
{
	const char *word = grouping_words[report->costs->grouping];
	int figures = report->changes ? PART_COUNT * FIGURE_COUNT : 2 * PART_COUNT;

	buf_add(buf, report->changes ? STR("| Self before | Self after | Change | Change% "
					   "| Total before | Total after | Change | Change% ")
				     : STR("| Self | Self% | Total | Total% "));
	buf_printf(buf, "| %c%s |\n", word[0] - 'a' + 'A', word + 1);
	while (figures--)
		buf_add(buf, STR("| ---: "));
	buf_add(buf, STR("| :--- |\n"));
}

static void add_row(struct buf *buf, const struct report *report, struct branches *branches,
		    const struct row *row)
{
	struct str emphasis = row->subject && row->role == ROLE_GROUP ? STR("**") : STR("");
	struct buf text = { 0 };

	buf_add(buf, STR("| "));
	if (report->changes) {
		add_changes(buf, report, row);
	} else {
		add_weight(buf, &report->costs->overview, row->cost.self);
		add_weight(buf, &report->costs->overview, row->cost.total);
	}
	branches_add_next(branches, &text, SIZE_MAX);
	for (size_t i = 0; i < text.len; i++)
		buf_add(buf,
			text.data[i] == ' ' ? STR("&nbsp;") : (struct str){ &text.data[i], 1 });
	text.len = 0;
	names_add(&text, report, row, SIZE_MAX);
	buf_add(buf, emphasis);
	markdown_add_text(buf, buf_str(&text));
	buf_add(buf, emphasis);
	buf_add(buf, STR(" |\n"));
	buf_deinit(&text);
}

void write_markdown(const struct report *report, struct output *out)
{
	struct branches branches;
	struct buf lines = { 0 };

	report_add_heading(&lines, report);
	for (struct str rest = buf_str(&lines); rest.len;) {
		markdown_add_text(&out->buf, str_split(&rest, '\n'));
		buf_add(&out->buf, STR("\n\n"));
	}
	add_titles(&out->buf, report);
	branches_init(&branches, report);
	vec_foreach (row, &report->rows) {
		add_row(&out->buf, report, &branches, row);
		output_drain(out);
	}
	if (cells_have_noise(report))
		buf_add(&out->buf, STR("\n\\" NOISE_KEY "\n"));
	if (report->left_out) {
		buf_add_char(&out->buf, '\n');
		names_add_footer(&out->buf, report);
		buf_add_char(&out->buf, '\n');
	}
	branches_deinit(&branches);
	buf_deinit(&lines);
}
