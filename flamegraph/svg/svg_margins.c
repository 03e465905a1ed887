#include "flamegraph/svg/svg.h"

#include <math.h>

#include "flamegraph/model/legend.h"
#include "lib/encoding/xml.h"
#include "lib/names/label.h"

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

static size_t key_columns(const struct legend_key *key)
{
	return LEGEND_GAP + SWATCH_WIDTH + strlen(key->word);
}

static size_t legend_columns(const struct legend *legend)
{
	size_t columns = 0;

	for (size_t i = 0; i < legend->count; i++)
		columns += key_columns(&legend->keys[i]);
	return columns;
}

/* All of it, the essential keys, or nothing. */
static struct legend fitted_legend(const struct page *page)
{
	size_t room = page_columns(page, page->width - 2 * PAGE_MARGIN, page->text_size);
	struct legend all = legend_of(page->graph), brief = { 0 };

	if (legend_columns(&all) <= room)
		return all;
	for (size_t i = 0; i < all.count; i++) {
		if (all.keys[i].is_essential)
			brief.keys[brief.count++] = all.keys[i];
	}
	return legend_columns(&brief) <= room ? brief : (struct legend){ 0 };
}

/* Ends at the right margin. Returns its width. */
static double add_legend(struct svg *svg, double y)
{
	const struct page *page = svg->page;
	struct legend legend = fitted_legend(page);
	double column = page->text_size * page->graph->settings->font_width;
	double width = column * (double)legend_columns(&legend), x = LEGEND_GAP * column;
	double side = round(page->text_size * 0.8);

	buf_printf(&svg->xml, "<g id=\"legend\" transform=\"translate(%.0f)\">\n",
		   page->width - PAGE_MARGIN - width);
	for (const struct legend_key *key = legend.keys; key < legend.keys + legend.count; key++) {
		buf_printf(&svg->xml, "<path d=\"M%.0f %.0fh%.0fv-%.0fh-%.0fz\" fill=\"#%06x\"", x,
			   y + 1, side, side, side, key->color);
		if (*key->class)
			xml_add_attribute(&svg->xml, "class", str_from(key->class));
		buf_add(&svg->xml, STR("/>"));
		open_text(svg, "class=\"key\"", x + SWATCH_WIDTH * column, y);
		buf_printf(&svg->xml, ">%s</text>\n", key->word);
		x += column * (double)key_columns(key);
	}
	buf_add(&svg->xml, STR("</g>\n"));
	return width;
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
