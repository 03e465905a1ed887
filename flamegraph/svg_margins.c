#include "flamegraph/svg.h"

#include <math.h>

#include "flamegraph/palette.h"
#include "flamegraph/xml.h"
#include "lib/label.h"

#define CUT_NOTE "Saw teeth: a tower was cut"
#define DUST_NOTE "Faint grey: frames too thin to draw"
#define SUMMARY_GAP 14
/* A proportional font is about this much wider in bold. */
#define BOLD_WIDTH 1.15
/* In columns. */
#define SWATCH_WIDTH 2
#define LEGEND_GAP 2

static void add_fitted(struct svg *svg, struct str text, double width, double font_size)
{
	svg->scratch.len = 0;
	label_add(&svg->scratch, text, STR(""), page_columns(svg->page, width, font_size));
	xml_add_text(&svg->xml, buf_str(&svg->scratch));
}

static void open_text(struct svg *svg, const char *attributes, double x, double y)
{
	buf_printf(&svg->xml, "<text %s", attributes);
	xml_add_number(&svg->xml, "x", x);
	xml_add_number(&svg->xml, "y", y);
}

static void add_line(struct svg *svg, const char *attributes, struct str text, double width,
		     double y)
{
	open_text(svg, attributes, PAGE_MARGIN, y);
	buf_add_char(&svg->xml, '>');
	add_fitted(svg, text, width, svg->page->text_size);
	buf_add(&svg->xml, STR("</text>\n"));
}

static void add_header(struct svg *svg)
{
	const struct page *page = svg->page;
	const struct caption *caption = &page->caption;
	double width = page->width - 2 * PAGE_MARGIN, y = ceil(page->title_size) + 6;
	const struct settings *settings = page->graph->settings;
	double column =
		page->title_size * settings->font_width * (settings->font_family ? BOLD_WIDTH : 1);
	double title_end = PAGE_MARGIN + column * (double)label_columns(caption->title, 1 << 20);

	buf_add(&svg->xml, STR("<g id=\"header\">\n"));
	open_text(svg, "id=\"title\" font-weight=\"bold\"", PAGE_MARGIN, y);
	xml_add_number(&svg->xml, "font-size", page->title_size);
	buf_add_char(&svg->xml, '>');
	add_fitted(svg, caption->title, width, page->title_size);
	buf_add(&svg->xml, STR("</text>\n"));

	open_text(svg, "id=\"summary\"", title_end + SUMMARY_GAP, y);
	buf_add_char(&svg->xml, '>');
	add_fitted(svg, caption->summary, width - title_end - SUMMARY_GAP, page->text_size);
	buf_add(&svg->xml, STR("</text>\n"));

	y += 3;
	if (caption->subtitle.len)
		add_line(svg, "id=\"subtitle\"", caption->subtitle, width, y += page->line_height);
	vec_foreach (line, &page->warning_lines)
		add_line(svg, "class=\"warning\"", *line, width, y += page->line_height);
	buf_add(&svg->xml, STR("</g>\n"));
}

/* Which kinds of frames the legend explains, as bits. None, if colours do not tell kinds apart. */
static unsigned legend_kinds(const struct graph *graph)
{
	unsigned kinds = 0;

	if (graph->settings->palette != &palette_default || graph->box_colors)
		return 0;
	for (size_t i = 0; i < graph->outline.names.count; i++)
		kinds |= 1U << graph->names.items[i].kind;
	return kinds == 1U << KIND_PLAIN ? 0 : kinds;
}

static size_t entry_columns(enum name_kind kind)
{
	return LEGEND_GAP + SWATCH_WIDTH + strlen(name_kind_words[kind]);
}

/* Ends at the right margin. Returns its width. */
static double add_legend(struct svg *svg, double y)
{
	const struct page *page = svg->page;
	double column = page->text_size * page->graph->settings->font_width, width = 0;
	double side = round(page->text_size * 0.8);
	unsigned kinds = legend_kinds(page->graph);

	for (enum name_kind kind = 0; kind < KIND_COUNT; kind++)
		width += kinds >> kind & 1 ? column * (double)entry_columns(kind) : 0;
	if (width > page->width - 2 * PAGE_MARGIN)
		kinds = 0;

	double x = LEGEND_GAP * column;
	buf_printf(&svg->xml, "<g id=\"legend\" transform=\"translate(%.0f)\">\n",
		   page->width - PAGE_MARGIN - width);
	for (enum name_kind kind = 0; kind < KIND_COUNT; kind++) {
		if (!(kinds >> kind & 1))
			continue;
		buf_printf(&svg->xml, "<path d=\"M%.0f %.0fh%.0fv-%.0fh-%.0fz\" fill=\"#%06x\"/>",
			   x, y + 1, side, side, side, palette_legend_color(kind));
		open_text(svg, "class=\"key\"", x + SWATCH_WIDTH * column, y);
		buf_printf(&svg->xml, ">%s</text>\n", name_kind_words[kind]);
		x += column * (double)entry_columns(kind);
	}
	buf_add(&svg->xml, STR("</g>\n"));
	return kinds ? width : 0;
}

static struct str explanation(const struct page *page)
{
	if (page->cuts.count && page->dust.count)
		return STR(CUT_NOTE " \u00b7 " DUST_NOTE);
	if (page->cuts.count)
		return STR(CUT_NOTE);
	return page->dust.count ? STR(DUST_NOTE) : STR("");
}

static void add_footer(struct svg *svg)
{
	const struct page *page = svg->page;
	double y = page->footer_height - 9;

	buf_printf(&svg->xml, "<g id=\"footer\" transform=\"translate(0 %.0f)\">\n",
		   page->height - page->footer_height);

	double legend_width = add_legend(svg, y);
	add_line(svg, "id=\"details\"", explanation(page),
		 page->width - 2 * PAGE_MARGIN - legend_width, y);
	buf_add(&svg->xml, STR("</g>\n"));
}

void svg_add_margins(struct svg *svg)
{
	add_header(svg);
	add_footer(svg);
}
