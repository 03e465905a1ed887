#include "flamegraph/svg/svg.h"

#include "flamegraph/model/palette.h"
#include "flamegraph/svg/assets.h"

/* The first and the last part of the height, over which a gradient stays level. */
#define GRADIENT_MARGIN_PERCENT 5

/* With a background of the user's own, the text must suit that, whatever the reader prefers. */
static enum theme theme_of(const struct settings *settings)
{
	if (settings->theme != THEME_AUTO || settings->background.top == COLOR_NONE)
		return settings->theme;
	return color_is_dark(settings->background.top) ? THEME_DARK : THEME_LIGHT;
}

static struct background background_of(const struct settings *settings)
{
	struct background background = settings->background;
	struct error unused;

	if (background.top == COLOR_NONE && settings->palette->background)
		background_parse(settings->palette->background, &background, &unused);
	return background;
}

static void add_rule(struct buf *css, const char *start, color c)
{
	if (c != COLOR_NONE)
		buf_printf(css, "%s: #%06x; }\n", start, c);
}

static void add_style(struct buf *xml, const struct graph *graph)
{
	const struct settings *settings = graph->settings;

	buf_add(xml, STR("<style><![CDATA[\n"));
	assets_add_style(xml, theme_of(settings));
	if (graph->sides)
		assets_add_change_style(xml, theme_of(settings));
	add_rule(xml, "#frames .match > rect, #hidden-matches, #cuts .match { fill",
		 settings->search_color);
	add_rule(xml, "#frames rect { stroke-width: 1; stroke", settings->stroke_color);
	add_rule(xml, "#header text, #header tspan, #footer text { fill", settings->ui_color);
	add_rule(xml, "#controls * { color", settings->ui_color);
	/* The dark theme replaces a palette's background, but not one that was asked for. */
	if (settings->background.top != COLOR_NONE) {
		buf_add(xml, STR("#background { fill: url(#gradient); }\n"));
		add_rule(xml, "#header .backing { fill", settings->background.top);
		add_rule(xml, "#footer .backing { fill", settings->background.bottom);
		add_rule(xml, "svg:root { background", settings->background.bottom);
	}
	buf_add(xml, STR("]]></style>\n"));
}

/* The fills of removed frames, which change.css colours. */
static void add_hatching(struct buf *xml)
{
	static const char *const ids[] = { "hatch", "grey-hatch" };

	buf_add(xml, STR("<defs>"));
	for (size_t i = 0; i < ARRAY_LEN(ids); i++)
		buf_printf(
			xml,
			"<pattern id=\"%s\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\""
			" patternTransform=\"rotate(45)\"><path class=\"ground\" d=\"M0 0h6v6H0z\"/>"
			"<path d=\"M0 0h3v6H0z\"/></pattern>",
			ids[i]);
	buf_add(xml, STR("</defs>\n"));
}

void svg_add_theme(struct svg *svg)
{
	const struct settings *settings = svg->page->graph->settings;
	struct background background = background_of(settings);
	bool has_gradient = background.top != COLOR_NONE;

	add_style(&svg->xml, svg->page->graph);
	if (svg->page->graph->sides)
		add_hatching(&svg->xml);
	if (has_gradient)
		buf_printf(
			&svg->xml,
			"<defs><linearGradient id=\"gradient\" x1=\"0\" y1=\"0\" x2=\"0\" y2=\"1\">"
			"<stop offset=\"%d%%\" stop-color=\"#%06x\"/>"
			"<stop offset=\"%d%%\" stop-color=\"#%06x\"/></linearGradient></defs>\n",
			GRADIENT_MARGIN_PERCENT, background.top, 100 - GRADIENT_MARGIN_PERCENT,
			background.bottom);
	/* It reaches past the sides, which show when the picture is centred in a wider window. */
	buf_printf(
		&svg->xml,
		"<rect id=\"background\" x=\"-200%%\" width=\"500%%\" height=\"100%%\" fill=\"%s\"/>\n",
		has_gradient ? "url(#gradient)" : "#ffffff");
}
