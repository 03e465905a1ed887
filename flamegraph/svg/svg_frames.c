#include "flamegraph/svg/svg.h"

#include <math.h>

#include "flamegraph/model/legend.h"
#include "flamegraph/model/sides.h"
#include "lib/base/human.h"
#include "lib/encoding/xml.h"
#include "lib/names/label.h"

/* Of the saw's teeth that mark a cut. */
#define TOOTH_WIDTH 6
#define TOOTH_HEIGHT 6

static void add_child_start(struct svg *svg, struct str start)
{
	if (svg->page->graph->settings->pretty_xml)
		buf_add(&svg->xml, STR("\n\t"));
	buf_add(&svg->xml, start);
}

static void add_tooltip(struct svg *svg, const struct box *box, const char *custom)
{
	const struct graph *graph = svg->page->graph;
	struct buf *text = &svg->scratch;

	text->len = 0;
	if (custom) {
		buf_add(text, str_from(custom));
	} else {
		buf_add(text, graph_name(graph, box)->text);
		buf_add(text, STR(" ("));
		units_add_amount(text, &graph->overview.units, graph_weight(graph, box));
		buf_add(text, STR(", "));
		units_add_share(text, graph_share(graph, box));
		if (graph->sides)
			sides_add_text(text, graph, box);
		buf_add_char(text, ')');
	}
	add_child_start(svg, STR("<title>"));
	xml_add_text(&svg->xml, buf_str(text));
	buf_add(&svg->xml, STR("</title>"));
}

static void add_shapes(struct svg *svg, const struct box *box)
{
	const struct page *page = svg->page;
	const struct name *name = graph_name(page->graph, box);
	double x = page_x(page, box->start), y = page_y(page, box->depth);
	double width = weight_to_double(box->weight) / page->layout.resolution.pixel;
	struct buf *xml = &svg->xml;

	add_child_start(svg, STR("<rect"));
	xml_add_number(xml, "x", x);
	xml_add_number(xml, "y", y);
	xml_add_number(xml, "width", width);
	xml_add_number(xml, "height", page_box_height(page));
	buf_add(xml, STR(" fill=\""));
	color_format(xml, graph_color(page->graph, box));
	buf_add(xml, STR("\"/>"));

	svg->scratch.len = 0;
	label_add(&svg->scratch, name->text,
		  page->graph->settings->truncate_right ? STR("") : name->brief,
		  page_columns(page, width - PAGE_LABEL_INSET - 1, page->label_size));
	add_child_start(svg, STR("<text"));
	if (!svg->scratch.len) {
		buf_add(xml, STR("/>"));
		return;
	}
	xml_add_number(xml, "x", x + PAGE_LABEL_INSET);
	xml_add_number(xml, "y", y + page_baseline(page));
	buf_add_char(xml, '>');
	xml_add_text(xml, buf_str(&svg->scratch));
	buf_add(xml, STR("</text>"));
}

static void add_class(struct svg *svg, const struct box *box, const char *custom)
{
	const struct graph *graph = svg->page->graph;
	const char *own = graph->sides ? legend_class_of(sides_change(graph, box)) : "";

	if (!custom && !*own)
		return;
	svg->scratch.len = 0;
	buf_printf(&svg->scratch, "%s%s%s", custom ? custom : "", custom && *own ? " " : "", own);
	xml_add_attribute(&svg->xml, "class", buf_str(&svg->scratch));
}

static void add_box(struct svg *svg, const struct box *box)
{
	const struct graph *graph = svg->page->graph;
	json_t *attributes =
		box->depth ? nameattr_find(&graph->nameattr, graph_name(graph, box)->raw) : NULL;
	bool is_link = json_object_get(attributes, "xlink:href");
	const char *key;
	json_t *value;

	buf_add(&svg->xml, is_link ? STR("<a") : STR("<g"));
	json_object_foreach (attributes, key, value) {
		if (strcmp(key, "class") == 0)
			add_class(svg, box, json_string_value(value));
		else if (strcmp(key, "title") != 0)
			xml_add_attribute(&svg->xml, key, str_from(json_string_value(value)));
	}
	if (!json_object_get(attributes, "class"))
		add_class(svg, box, NULL);
	buf_add_char(&svg->xml, '>');
	add_tooltip(svg, box, json_string_value(json_object_get(attributes, "title")));
	add_shapes(svg, box);
	if (graph->settings->pretty_xml)
		buf_add_char(&svg->xml, '\n');
	buf_add(&svg->xml, is_link ? STR("</a>\n") : STR("</g>\n"));
	svg_drain(svg);
}

/* Each run is a line as thick as a box, which takes fewer bytes than an outline. */
static void add_dust(struct svg *svg)
{
	const struct page *page = svg->page;
	struct buf *xml = &svg->xml;

	buf_add(xml, STR("<path id=\"dust\" stroke=\"#8a7058\" stroke-opacity=\"0.28\""));
	xml_add_number(xml, "stroke-width", page_box_height(page));
	buf_add(xml, STR(" d=\""));
	vec_foreach (run, &page->dust) {
		buf_add_char(xml, 'M');
		xml_add_decimal(xml, page_x(page, run->start));
		buf_add_char(xml, ' ');
		xml_add_decimal(xml, page_y(page, run->depth) + page_box_height(page) / 2);
		buf_add_char(xml, 'h');
		xml_add_decimal(xml, (run->end - run->start) / page->layout.resolution.pixel);
	}
	buf_add(xml, STR("\"/>\n"));
}

static void add_cut(struct svg *svg, const struct run *run)
{
	const struct page *page = svg->page;
	bool inverted = page->graph->settings->inverted;
	double start = page_x(page, run->start), end = page_x(page, run->end);
	double width = fmax(end - start, TOOTH_WIDTH);
	int teeth = (int)(width / TOOTH_WIDTH), height = inverted ? TOOTH_HEIGHT : -TOOTH_HEIGHT;
	double base = page_y(page, page->row_count - 1) + (inverted ? page->row_height : -1);
	uint32_t hidden = run->deepest - run->depth + 1;

	buf_printf(&svg->xml, "<path d=\"M%.2f %.0fl", (start + end - width) / 2, base);
	for (int i = 0; i < teeth; i++)
		buf_printf(&svg->xml, "%.2f %d %.2f %d ", width / teeth / 2, height,
			   width / teeth / 2, -height);
	buf_add(&svg->xml, STR("z\"><title>Cut here: up to "));
	human_count(&svg->xml, hidden);
	buf_printf(&svg->xml, " more frame%s</title></path>\n", hidden == 1 ? "" : "s");
}

void svg_add_frames(struct svg *svg)
{
	const struct page *page = svg->page;

	add_dust(svg);
	buf_add(&svg->xml, STR("<g id=\"frames\" fill=\"#111111\""));
	xml_add_number(&svg->xml, "font-size", page->label_size);
	buf_add(&svg->xml, STR(">\n"));
	vec_foreach (box, &page->graph->boxes) {
		if (box->depth == 0 ||
		    (box->depth < page->row_count && !weight_is_zero(box->weight) &&
		     weight_to_double(box->weight) >= page->layout.resolution.least_box))
			add_box(svg, box);
	}
	buf_add(&svg->xml, STR("</g>\n<g id=\"cuts\" fill=\"#6b7280\">\n"));
	vec_foreach (run, &page->cuts)
		add_cut(svg, run);
	buf_add(&svg->xml, STR("</g>\n"));
}
