/* Markdown, for a pull request or a job's summary. */
#include "lib/encoding/markdown.h"

#include "filters/pgate/verdict.h"

/* A comment on GitHub may have 65,536 characters. */
#define ROWS_MAX 20

/* Moves the text into the output, and ends it with Markdown. */
static void flush(struct buf *out, struct buf *text, const char *ending)
{
	markdown_add_text(out, buf_str(text));
	buf_add(out, str_from(ending));
	text->len = 0;
}

static void add_row(struct buf *out, const struct verdict *verdict, const struct finding *finding)
{
	struct buf text = { 0 };

	buf_add(out, STR("| "));
	verdict_add_name(&text, finding->name);
	flush(out, &text, " | ");
	verdict_add_change(&text, verdict, finding);
	flush(out, &text, " | ");
	verdict_add_path(&text, verdict, finding);
	flush(out, &text, " |\n");
	buf_deinit(&text);
}

static void add_list(struct buf *out, const char *label, struct str lines)
{
	if (lines.len)
		buf_add_char(out, '\n');
	while (lines.len) {
		buf_printf(out, "- %s: ", label);
		markdown_add_text(out, str_split(&lines, '\n'));
		buf_add_char(out, '\n');
	}
}

void write_markdown(const struct verdict *verdict, struct buf *out)
{
	size_t count = verdict->findings.count;
	struct buf text = { 0 };

	buf_add(out, STR("### "));
	verdict_add_headline(&text, verdict);
	flush(out, &text, "\n");
	for (enum total which = 0; which < TOTALS; which++) {
		if (!verdict_shows(verdict, which))
			continue;
		buf_add_char(out, '\n');
		verdict_add_total(&text, verdict, which);
		flush(out, &text, "\n");
	}
	if (count)
		buf_add(out,
			STR("\n| Function | What is wrong | Call path |\n| :--- | :--- | :--- |\n"));
	for (size_t i = 0; i < count && i < ROWS_MAX; i++)
		add_row(out, verdict, &verdict->findings.items[i]);
	if (count > ROWS_MAX)
		buf_printf(out, "\nThe other formats have %zu more.\n", count - ROWS_MAX);
	add_list(out, "**Problem**", buf_str(&verdict->runs->problems));
	verdict_add_notes(&text, verdict);
	add_list(out, "Note", buf_str(&text));
	buf_deinit(&text);
}
