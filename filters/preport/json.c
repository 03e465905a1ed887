/* JSON. jansson writes the strings; it has no number that holds every weight exactly. */
#include "filters/preport/cells.h"
#include "lib/encoding/json_text.h"

static void add_weight(struct buf *buf, const char *key, struct weight weight)
{
	buf_printf(buf, ",\"%s\":", key);
	weight_format(buf, weight);
}

static void add_change(struct buf *buf, const char *part, struct change change)
{
	buf_printf(buf, ",\"%s_before\":", part);
	weight_format(buf, change.before);
	buf_printf(buf, ",\"%s_change\":", part);
	cells_add_difference(buf, change);
	buf_printf(buf, ",\"%s_verdict\":\"%s\"", part, cells_verdict_word(change));
}

/* Leaves the object open. */
static void open_row(struct buf *buf, const struct report *report, const struct row *row)
{
	buf_add(buf, STR("{\"name\":"));
	json_text_add_string(buf, row->name);
	add_weight(buf, "self", row->cost.self);
	add_weight(buf, "total", row->cost.total);
	if (report->changes) {
		add_change(buf, "self", cells_change(report, row, PART_SELF));
		add_change(buf, "total", cells_change(report, row, PART_TOTAL));
	}
	if (row->module.len) {
		buf_add(buf, STR(",\"module\":"));
		json_text_add_string(buf, row->module);
	}
}

/* Lists the rows of the role that stand next to the subject's, nearest first. */
static void add_neighbours(struct buf *buf, const struct report *report, size_t subject,
			   enum role role)
{
	const struct row *rows = report->rows.items;
	size_t step = role == ROLE_CALLER ? SIZE_MAX : 1;

	buf_printf(buf, ",\"%s\":[", role == ROLE_CALLER ? "callers" : "callees");
	for (size_t i = subject + step; i < report->rows.count && rows[i].role == role; i += step) {
		if (i != subject + step)
			buf_add_char(buf, ',');
		open_row(buf, report, &rows[i]);
		buf_add_char(buf, '}');
	}
	buf_add_char(buf, ']');
}

static void add_head(struct buf *buf, const struct report *report)
{
	static const char *const keys[] = { "unit", "event", "command" };
	const struct costs *costs = report->costs;
	struct buf notes = { 0 };

	buf_printf(buf, "{\"by\":\"%s\"", grouping_words[costs->grouping]);
	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		const char *text = meta_text(&costs->overview.meta, keys[i]);

		buf_printf(buf, ",\"%s\":%s", keys[i], text ? "" : "null");
		if (text)
			json_text_add_string(buf, str_from(text));
	}
	add_weight(buf, "total", costs->overview.sum);
	if (report->changes) {
		const struct comparison *comparison = &report->changes->comparison;

		add_change(buf, "total",
			   comparison_judge(comparison, comparison->before.sum,
					    comparison->after.sum));
		buf_printf(buf, ",\"normalized\":%s", comparison->is_scaled ? "true" : "false");
	}
	add_weight(buf, "unattributed", costs->ungrouped);
	buf_printf(buf, ",\"left_out\":%zu,\"notes\":[", report->left_out);
	report_add_notes(&notes, report);
	for (struct str rest = buf_str(&notes); rest.len;) {
		json_text_add_string(buf, str_split(&rest, '\n'));
		if (rest.len)
			buf_add_char(buf, ',');
	}
	buf_add_char(buf, ']');
	buf_deinit(&notes);
}

void write_json(const struct report *report, struct output *out)
{
	const char *separator = "\n";

	add_head(&out->buf, report);
	buf_printf(&out->buf, ",\"%s\":[", report->layout == LAYOUT_TREE ? "tree" : "functions");
	for (size_t i = 0; i < report->rows.count; i++) {
		const struct row *row = &report->rows.items[i];

		if (row->role == ROLE_CALLER || row->role == ROLE_CALLEE)
			continue;
		buf_add(&out->buf, str_from(separator));
		separator = ",\n";
		open_row(&out->buf, report, row);
		if (report->layout == LAYOUT_TREE) {
			buf_printf(&out->buf, ",\"kind\":\"%s\",\"depth\":%u",
				   report_role_word(report, row), row->depth);
		} else if (report->layout == LAYOUT_CALLERS) {
			add_neighbours(&out->buf, report, i, ROLE_CALLER);
			add_neighbours(&out->buf, report, i, ROLE_CALLEE);
		}
		output_write(out, STR("}"));
	}
	buf_add(&out->buf, STR("\n]}\n"));
}
