/* Comma-separated values, quoted as in RFC 4180. */
#include "filters/preport/cells.h"
#include "lib/base/diag.h"
#include "lib/base/utf8.h"

#define CHANGE_COLUMNS \
	",self_before,self_change,self_verdict,total_before,total_change,total_verdict"

static void add_field(struct buf *buf, struct str raw)
{
	struct buf text = { 0 };

	utf8_add_printable(&text, raw);

	/* A spreadsheet would run such a name as a formula, quoted or not. */
	struct str start = str_trim_left(buf_str(&text));
	bool is_formula = start.len && str_find_char(STR("=+-@"), start.ptr[0]);
	struct str quote = strpbrk(buf_cstr(&text), "\", ") ? STR("\"") : STR("");

	buf_add(buf, quote);
	if (is_formula)
		buf_add_char(buf, '\'');
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] == '"')
			buf_add_char(buf, '"');
		buf_add_char(buf, text.data[i]);
	}
	buf_add(buf, quote);
	buf_deinit(&text);
}

static void add_changes(struct buf *buf, const struct report *report, const struct row *row)
{
	for (enum part part = 0; part < PART_COUNT; part++) {
		struct change change = cells_change(report, row, part);

		buf_add_char(buf, ',');
		weight_format(buf, change.before);
		buf_add_char(buf, ',');
		cells_add_difference(buf, change);
		buf_printf(buf, ",%s", cells_verdict_word(change));
	}
}

static void add_row(struct buf *buf, const struct report *report, const struct row *row)
{
	const struct overview *overview = &report->costs->overview;
	const char *unit = meta_text(&overview->meta, "unit");

	add_field(buf, row->name);
	buf_add_char(buf, ',');
	weight_format(buf, row->cost.self);
	buf_add_char(buf, ',');
	weight_format(buf, row->cost.total);
	buf_printf(buf, ",%.4f,%.4f,", 100 * overview_share(overview, row->cost.self),
		   100 * overview_share(overview, row->cost.total));
	add_field(buf, str_from(unit ? unit : ""));
	buf_add_char(buf, ',');
	add_field(buf, row->module);
	if (report->layout != LAYOUT_FLAT)
		buf_printf(buf, ",%s,", report_role_word(report, row));
	if (report->layout == LAYOUT_TREE)
		buf_add_u64(buf, row->depth);
	else if (report->layout == LAYOUT_CALLERS)
		add_field(buf, row->subject->key);
	if (report->changes)
		add_changes(buf, report, row);
	buf_add_char(buf, '\n');
}

void write_csv(const struct report *report, struct output *out)
{
	static const char *const more[] = {
		[LAYOUT_FLAT] = "", [LAYOUT_TREE] = ",kind,depth", [LAYOUT_CALLERS] = ",kind,of"
	};
	struct buf notes = { 0 };

	/* The format has no place for them. */
	report_add_notes(&notes, report);
	for (struct str rest = buf_str(&notes); rest.len;) {
		struct str note = str_split(&rest, '\n');

		diag_warn("%.*s", (int)note.len, note.ptr);
	}
	buf_deinit(&notes);

	buf_printf(&out->buf, "name,self,total,self_percent,total_percent,unit,module%s%s\n",
		   more[report->layout], report->changes ? CHANGE_COLUMNS : "");
	vec_foreach (row, &report->rows) {
		add_row(&out->buf, report, row);
		output_drain(out);
	}
}
