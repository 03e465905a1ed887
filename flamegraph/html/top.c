/* The static table of the functions with the most self weight, as preport has it. */
#include "flamegraph/html/report.h"
#include "flamegraph/model/charset.h"
#include "lib/analysis/costs.h"
#include "lib/encoding/xml.h"
#include "lib/names/label.h"

#define TOP_ROWS 50
#define NAME_COLUMNS_MAX 300

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	int order = cost_compare_self(a->cost, b->cost);

	return order ? order : str_compare(a->key, b->key);
}

static void add_cell(struct buf *html, struct buf *text)
{
	buf_add(html, STR("<td>"));
	xml_add_text(html, buf_str(text));
	buf_add(html, STR("</td>"));
	text->len = 0;
}

static void add_row(struct buf *html, const struct graph *graph, const struct costs *costs,
		    const struct group *group)
{
	const struct weight weights[] = { group->cost.self, group->cost.total };
	struct buf text = { 0 }, name = { 0 };

	buf_add(html, STR("<tr>"));
	for (size_t i = 0; i < ARRAY_LEN(weights); i++) {
		units_add_cell(&text, &graph->overview.units, weights[i]);
		add_cell(html, &text);
		units_add_share(&text, overview_share(&costs->overview, weights[i]));
		add_cell(html, &text);
	}
	charset_add_printable(&name, group->key, graph->settings->encoding);
	label_add_name(&text, buf_str(&name), NAME_COLUMNS_MAX);
	add_cell(html, &text);
	buf_add(html, STR("</tr>\n"));
	buf_deinit(&text);
	buf_deinit(&name);
}

void report_add_table(struct buf *html, const struct graph *graph)
{
	struct costs costs;
	struct error unused;

	/* It fails only where nothing is left after a change, and then no function is on top. */
	if (costs_init(&costs, graph->profile, BY_FUNCTION, &unused) == 0) {
		vec_sort(&costs.groups, compare_groups);
		buf_printf(
			html,
			"<table>\n<caption>Top functions%s</caption>\n<tr><th>Self</th><th>Self%%</th>"
			"<th>Total</th><th>Total%%</th><th>Function</th></tr>\n",
			graph->profile->differential ? ", after the change" : "");
		for (size_t i = 0; i < costs.groups.count && i < TOP_ROWS; i++)
			add_row(html, graph, &costs, &costs.groups.items[i]);
		buf_add(html, STR("</table>\n"));
	}
	costs_deinit(&costs);
}
