/* A table in GitHub's Markdown. */
#include "filters/preport/names.h"
#include "lib/view.h"

static bool is_alphanumeric(char c)
{
	return is_alpha(c) || is_digit(c);
}

/* Not code spans: in a table, renderers disagree on a backslash before a '|' in one. */
static void add_escaped(struct buf *buf, struct str text)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.ptr[i];
		bool is_in_word = i && i + 1 < text.len && is_alphanumeric(text.ptr[i - 1]) &&
				  is_alphanumeric(text.ptr[i + 1]);

		if (c == '<' || c == '&') {
			buf_add(buf, c == '<' ? STR("&lt;") : STR("&amp;"));
			continue;
		}
		if (str_find_char(STR("\\`*[]>|~$#@"), c) || (c == '_' && !is_in_word) ||
		    str_starts_with(str_skip(text, i), STR("://")))
			buf_add_char(buf, '\\');
		buf_add_char(buf, c);
	}
}

static void add_weight(struct buf *buf, const struct overview *overview, struct weight weight)
{
	units_add_cell(buf, &overview->units, weight);
	buf_add(buf, STR(" | "));
	units_add_share(buf, overview_share(overview, weight));
	buf_add(buf, STR(" | "));
}

static void add_row(struct buf *buf, const struct report *report, struct branches *branches,
		    const struct row *row)
{
	struct str emphasis = row->subject && row->role == ROLE_GROUP ? STR("**") : STR("");
	struct buf text = { 0 };

	buf_add(buf, STR("| "));
	add_weight(buf, &report->costs->overview, row->cost.self);
	add_weight(buf, &report->costs->overview, row->cost.total);
	branches_add_next(branches, &text, SIZE_MAX);
	for (size_t i = 0; i < text.len; i++)
		buf_add(buf,
			text.data[i] == ' ' ? STR("&nbsp;") : (struct str){ &text.data[i], 1 });
	text.len = 0;
	names_add(&text, report, row, SIZE_MAX);
	buf_add(buf, emphasis);
	add_escaped(buf, buf_str(&text));
	buf_add(buf, emphasis);
	buf_add(buf, STR(" |\n"));
	buf_deinit(&text);
}

void write_markdown(const struct report *report, struct output *out)
{
	const char *word = grouping_words[report->costs->grouping];
	struct branches branches;
	struct buf lines = { 0 };

	view_add_heading(&lines, report->costs);
	for (struct str rest = buf_str(&lines); rest.len;) {
		add_escaped(&out->buf, str_split(&rest, '\n'));
		buf_add(&out->buf, STR("\n\n"));
	}
	buf_printf(&out->buf, "| Self | Self%% | Total | Total%% | %c%s |\n", word[0] - 'a' + 'A',
		   word + 1);
	buf_add(&out->buf, STR("| ---: | ---: | ---: | ---: | :--- |\n"));
	branches_init(&branches, report);
	vec_foreach (row, &report->rows) {
		add_row(&out->buf, report, &branches, row);
		output_drain(out);
	}
	if (report->left_out) {
		buf_add_char(&out->buf, '\n');
		names_add_footer(&out->buf, report);
		buf_add_char(&out->buf, '\n');
	}
	branches_deinit(&branches);
	buf_deinit(&lines);
}
