/* One self-contained SVG document: a whole picture, the profile, and the viewer. */
#include "flamegraph/svg/svg.h"

#include "flamegraph/model/charset.h"
#include "flamegraph/model/format.h"
#include "flamegraph/svg/assets.h"
#include "flamegraph/svg/view_data.h"
#include "lib/encoding/xml.h"
#include "lib/formats/packed.h"

#define DEFAULT_FONTS "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace"
/* libxml2, which many renderers use, refuses a text node of more than 10 MB. */
#define TEXT_NODE_MAX ((size_t)1 << 20)

void svg_drain(struct svg *svg)
{
	/* Character references mean the same in whatever encoding the document declares. */
	if (charset_is_legacy(svg->page->graph->settings->encoding))
		xml_add_as_ascii(&svg->out->buf, buf_str(&svg->xml));
	else
		buf_add(&svg->out->buf, buf_str(&svg->xml));
	svg->xml.len = 0;
	output_drain(svg->out);
}

static void add_prologue(struct svg *svg)
{
	const struct page *page = svg->page;
	const struct settings *settings = page->graph->settings;
	struct buf *xml = &svg->xml;

	buf_add(xml, STR("<svg xmlns=\"http://www.w3.org/2000/svg\""
			 " xmlns:xlink=\"http://www.w3.org/1999/xlink\" version=\"1.1\""));
	xml_add_number(xml, "width", page->width);
	xml_add_number(xml, "height", page->height);
	buf_printf(xml, " viewBox=\"0 0 %.0f %.0f\" preserveAspectRatio=\"xMidYMin meet\"",
		   page->width, page->height);
	xml_add_attribute(xml, "font-family",
			  str_from(settings->font_family ? settings->font_family : DEFAULT_FONTS));
	xml_add_number(xml, "font-size", page->text_size);
	buf_add(xml, settings->width ? STR(">\n") : STR(" class=\"fluid\">\n"));
	if (settings->notes) {
		svg->scratch.len = 0;
		buf_add(&svg->scratch, STR("NOTES: "));
		charset_add_printable(&svg->scratch, str_from(settings->notes), NULL);
		xml_add_comment(xml, buf_str(&svg->scratch));
	}
}

static void add_metadata(struct svg *svg, const char *id, struct str base64)
{
	buf_printf(&svg->xml, "<metadata id=\"%s\">", id);
	for (struct str rest = base64; rest.len;) {
		size_t len = rest.len < TEXT_NODE_MAX ? rest.len : TEXT_NODE_MAX;

		buf_add(&svg->xml, str_take(rest, len));
		rest = str_skip(rest, len);
		if (rest.len)
			buf_add(&svg->xml, STR("<!---->"));
		svg_drain(svg);
	}
	buf_add(&svg->xml, STR("</metadata>\n"));
}

static void add_data(struct svg *svg)
{
	const struct graph *graph = svg->page->graph;

	svg->scratch.len = 0;
	if (!graph->settings->no_javascript)
		view_data_write(svg->page, &svg->scratch);
	add_metadata(svg, PACKED_ELEMENT_ID, graph_packed_profile(graph));
	if (graph->settings->no_javascript)
		return;
	add_metadata(svg, "pflame-view", buf_str(&svg->scratch));
	buf_add(&svg->xml, STR("<script><![CDATA[\n"));
	assets_add_script(&svg->xml);
	buf_add(&svg->xml, STR("]]></script>\n"));
}

static void start_picture(struct svg *svg)
{
	add_prologue(svg);
	svg_add_theme(svg);
	svg_add_frames(svg);
	svg_add_margins(svg);
}

static void end_picture(struct svg *svg)
{
	buf_add(&svg->xml, STR("</svg>\n"));
	svg_drain(svg);
	buf_deinit(&svg->xml);
	buf_deinit(&svg->scratch);
}

void svg_write_picture(const struct page *page, struct output *out)
{
	struct svg svg = { .page = page, .out = out };

	start_picture(&svg);
	end_picture(&svg);
}

static void write_svg(const struct graph *graph, struct output *out)
{
	const char *encoding = graph->settings->encoding;
	struct page page;
	struct svg svg = { .page = &page, .out = out };

	page_init(&page, graph);
	buf_printf(&svg.xml, "<?xml version=\"1.0\" encoding=\"%s\" standalone=\"no\"?>\n",
		   charset_is_legacy(encoding) ? encoding : "UTF-8");
	start_picture(&svg);
	add_data(&svg);
	end_picture(&svg);
	page_deinit(&page);
}

const struct format format_svg = { .name = "svg",
				   .content = GRAPH_AND_PROFILE,
				   .write = write_svg };
