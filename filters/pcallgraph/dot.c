#include <math.h>

#include "filters/pcallgraph/graph.h"
#include "lib/base/human.h"
#include "lib/base/utf8.h"
#include "lib/names/label.h"
#include "lib/names/short_name.h"
#include "lib/tool/view.h"

#define FONT "Helvetica"
#define FONT_SIZE_MIN 12
#define FONT_SIZE_MAX 24
#define PEN_WIDTH_MAX 7
/* The self that gets the largest font, unless some function has more. */
#define LARGE_SHARE 0.1
#define ONE_LINE_COLUMNS 18
#define NAME_COLUMNS 26
#define SCOPE_COLUMNS 22
#define HEADING_COLUMNS 120
/* dot refuses a string of more than 16 KiB. */
#define TOOLTIP_COLUMNS 500

struct rgb {
	double red, green, blue;
};

static const struct rgb cold_fill = { 244, 244, 242 }, hot_fill = { 255, 176, 140 };
static const struct rgb cold_line = { 140, 140, 136 }, hot_line = { 190, 40, 10 };

static void add_color(struct buf *dot, const char *attribute, struct rgb cold, struct rgb hot,
		      double share)
{
	double heat = sqrt(share);

	buf_printf(dot, " %s=\"#%02x%02x%02x\"", attribute,
		   (unsigned)(cold.red + (hot.red - cold.red) * heat),
		   (unsigned)(cold.green + (hot.green - cold.green) * heat),
		   (unsigned)(cold.blue + (hot.blue - cold.blue) * heat));
}

/* Adds any bytes within a quoted string. dot acts on backslashes, and on entities too. */
static void add_text(struct buf *dot, struct str raw, size_t columns)
{
	struct buf text = { 0 };

	utf8_add_printable(&text, raw);
	label_shorten(&text, 0, columns);
	for (size_t i = 0; i < text.len; i++) {
		if (text.data[i] == '"' || text.data[i] == '\\')
			buf_add_char(dot, '\\');
		buf_add_char(dot, text.data[i]);
		if (text.data[i] == '&')
			buf_add(dot, STR("amp;"));
	}
	buf_deinit(&text);
}

static void add_line(struct buf *dot, struct str text, size_t columns)
{
	if (!text.len)
		return;
	add_text(dot, text, columns);
	buf_add(dot, STR("\\n"));
}

/* A long name takes two lines: its innermost scope, and its own name. */
static void add_name(struct buf *dot, const struct group *group)
{
	struct buf text = { 0 }, brief = { 0 };

	add_line(dot, group->module, SCOPE_COLUMNS);
	utf8_add_printable(&text, group->name);
	if (label_columns(buf_str(&text), ONE_LINE_COLUMNS) <= ONE_LINE_COLUMNS)
		buf_add(&brief, buf_str(&text));
	else
		short_name_add(&brief, buf_str(&text));

	struct str own = buf_str(&brief), scope = STR("");
	while (str_find_char(own, SHORT_NAME_BREAK))
		scope = str_split(&own, SHORT_NAME_BREAK);
	add_line(dot, scope, SCOPE_COLUMNS);
	add_line(dot, own, NAME_COLUMNS);
	buf_deinit(&text);
	buf_deinit(&brief);
}

static void add_difference(struct buf *dot, struct str name, struct str other)
{
	struct str difference = label_difference(name, other, SCOPE_COLUMNS / 2);

	if (!difference.len)
		return;
	buf_add(dot, STR(ELLIPSIS));
	add_line(dot, difference, SCOPE_COLUMNS - 1);
}

/* For each node, another whose shortened name is the same, or NULL. */
static const struct group **find_same_names(const struct graph *graph)
{
	const struct group *groups = graph->costs->groups.items;
	const struct group **same_names = xcalloc(graph->nodes.count, sizeof(*same_names));
	VEC(uint32_t) first_place = { 0 };
	struct strtab labels = { 0 };
	struct buf label = { 0 };

	for (uint32_t place = 0; place < graph->nodes.count; place++) {
		label.len = 0;
		add_name(&label, &groups[graph->nodes.items[place]]);

		uint32_t id = strtab_intern(&labels, buf_str(&label));
		if (id >= first_place.count) {
			vec_push(&first_place, place);
			continue;
		}

		uint32_t first = first_place.items[id];
		same_names[place] = &groups[graph->nodes.items[first]];
		same_names[first] = &groups[graph->nodes.items[place]];
	}
	buf_deinit(&label);
	strtab_deinit(&labels);
	vec_deinit(&first_place);
	return same_names;
}

static void add_amount(struct buf *dot, const struct overview *overview, struct weight weight)
{
	units_add_cell(dot, &overview->units, weight);
	buf_add(dot, STR(" ("));
	units_add_share(dot, overview_share(overview, weight));
	buf_add_char(dot, ')');
}

static void add_node(struct buf *dot, const struct graph *graph, uint32_t place,
		     const struct group *same_name, double most_self)
{
	const struct overview *overview = &graph->costs->overview;
	const struct group *group = &graph->costs->groups.items[graph->nodes.items[place]];
	double share = overview_share(overview, group->cost.total);
	double size = sqrt(overview_share(overview, group->cost.self) / most_self);

	buf_printf(dot, "\tn%u [label=\"", place + 1);
	add_name(dot, group);
	if (same_name)
		add_difference(dot, group->key, same_name->key);
	if (!weight_is_zero(group->cost.self)) {
		buf_add(dot, STR("self "));
		units_add_share(dot, overview_share(overview, group->cost.self));
		buf_add(dot, STR("\\n"));
	}
	buf_add(dot, STR("total "));
	units_add_share(dot, share);
	buf_add(dot, STR("\" tooltip=\""));
	add_text(dot, group->key, TOOLTIP_COLUMNS);
	buf_add(dot, STR(": self "));
	add_amount(dot, overview, group->cost.self);
	buf_add(dot, STR(", total "));
	add_amount(dot, overview, group->cost.total);
	buf_printf(dot, "\" fontsize=%.0f", FONT_SIZE_MIN + (FONT_SIZE_MAX - FONT_SIZE_MIN) * size);
	add_color(dot, "fillcolor", cold_fill, hot_fill, share);
	add_color(dot, "color", cold_line, hot_line, share);
	buf_add(dot, STR("];\n"));
}

static void add_nodes(struct buf *dot, const struct graph *graph)
{
	const struct costs *costs = graph->costs;
	const struct group **same_names = find_same_names(graph);
	double most_self = LARGE_SHARE;

	vec_foreach (node, &graph->nodes)
		most_self = fmax(most_self, overview_share(&costs->overview,
							   costs->groups.items[*node].cost.self));
	for (uint32_t place = 0; place < graph->nodes.count; place++)
		add_node(dot, graph, place, same_names[place], most_self);
	free(same_names);
}

static void add_edge(struct buf *dot, const struct graph *graph, const struct call *edge)
{
	const struct overview *overview = &graph->costs->overview;
	double share = overview_share(overview, edge->cost.total);

	buf_printf(dot, "\tn%u -> n%u [label=\" ", graph->place_of[edge->caller] + 1,
		   graph->place_of[edge->callee] + 1);
	units_add_cell(dot, &overview->units, edge->cost.total);
	buf_add(dot, STR("\" tooltip=\""));
	add_amount(dot, overview, edge->cost.total);
	if (!weight_is_zero(edge->indirect)) {
		buf_add(dot, STR(", of which "));
		add_amount(dot, overview, edge->indirect);
		buf_add(dot, STR(" through functions that are not drawn"));
	}
	buf_printf(dot, "\" penwidth=%.2f weight=%.0f", 1 + (PEN_WIDTH_MAX - 1) * share,
		   1 + 50 * share);
	add_color(dot, "color", cold_line, hot_line, share);
	buf_add(dot, weight_is_zero(edge->indirect) ? STR("];\n") : STR(" style=dashed];\n"));
}

static void add_coverage(struct buf *lines, const struct graph *graph)
{
	const struct costs *costs = graph->costs;
	struct weight shown = weight_of(0);

	vec_foreach (node, &graph->nodes)
		weight_add(&shown, costs->groups.items[*node].cost.self);
	buf_printf(lines, "Drawn: %zu of ", graph->nodes.count);
	human_count(lines, costs->groups.count);
	buf_add(lines, STR(" functions, whose self is "));
	units_add_share(lines, overview_share(&costs->overview, shown));
	buf_add(lines, STR(" of the total"));
	if (graph->edges_left_out)
		buf_printf(lines, "; light edges left out: %zu", graph->edges_left_out);
	buf_add(lines,
		STR("\nLarger: more self. Redder: more total. Dashed: through functions that are not drawn.\n"));
}

static void add_heading(struct buf *dot, const struct graph *graph)
{
	struct buf lines = { 0 };

	view_add_heading(&lines, graph->costs);
	add_coverage(&lines, graph);
	buf_add(dot, STR("\tlabel=\""));
	for (struct str rest = buf_str(&lines); rest.len;) {
		add_text(dot, str_split(&rest, '\n'), HEADING_COLUMNS);
		buf_add(dot, STR("\\l"));
	}
	buf_add(dot, STR("\";\n"));
	buf_deinit(&lines);
}

void graph_add_dot(struct buf *dot, const struct graph *graph)
{
	buf_add(dot,
		STR("digraph \"Call graph\" {\n"
		    "\tgraph [fontname=\"" FONT
		    "\" fontsize=14 labelloc=t labeljust=l nodesep=0.15 ranksep=0.15 pad=0.15];\n"
		    "\tnode [fontname=\"" FONT
		    "\" shape=box style=filled margin=\"0.08,0.04\" height=0.3];\n"
		    "\tedge [fontname=\"" FONT "\" fontsize=12 arrowsize=0.7];\n"));
	add_heading(dot, graph);
	add_nodes(dot, graph);
	vec_foreach (edge, &graph->edges)
		add_edge(dot, graph, edge);
	buf_add(dot, STR("}\n"));
}
