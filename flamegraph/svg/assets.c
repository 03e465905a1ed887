#include "flamegraph/svg/assets.h"

#define EMBED(symbol, file) ASSET(symbol, "web/viewer/" file)

EMBED(asset_graph_css, "graph.css");
EMBED(asset_dark_css, "dark.css");
EMBED(asset_change_css, "change.css");
EMBED(asset_change_dark_css, "change-dark.css");
EMBED(asset_zlib_base64_js, "zlib-base64.js");
EMBED(asset_model_js, "model.js");
EMBED(asset_view_data_js, "view-data.js");
EMBED(asset_units_js, "units.js");
EMBED(asset_change_js, "change.js");
EMBED(asset_label_js, "label.js");
EMBED(asset_layout_js, "layout.js");
EMBED(asset_matcher_js, "matcher.js");
EMBED(asset_search_js, "search.js");
EMBED(asset_address_js, "address.js");
EMBED(asset_dom_js, "dom.js");
EMBED(asset_scene_js, "scene.js");
EMBED(asset_picture_js, "picture.js");
EMBED(asset_controls_js, "controls.js");
EMBED(asset_viewer_js, "viewer.js");
EMBED(asset_input_js, "input.js");
EMBED(asset_main_js, "main.js");

/* They will share one scope, so no two may declare the same name. Each follows what it imports. */
static const char *const shared_modules[] = {
	asset_zlib_base64_js, asset_model_js,  asset_view_data_js, asset_units_js,
	asset_change_js,      asset_label_js,  asset_search_js,    asset_dom_js,
	asset_matcher_js,     asset_layout_js,
};
static const char *const svg_modules[] = {
	asset_address_js, asset_scene_js, asset_picture_js, asset_controls_js,
	asset_viewer_js,  asset_input_js, asset_main_js,
};

void assets_add_source(struct buf *buf, const char *source)
{
	bool in_comment = false;

	for (struct str rest = str_from(source); rest.len;) {
		struct str line = str_trim(str_split(&rest, '\n'));

		if (in_comment || str_starts_with(line, STR("/*"))) {
			in_comment = !str_ends_with(line, STR("*/"));
			continue;
		}
		if (!line.len || str_starts_with(line, STR("//")) ||
		    str_starts_with(line, STR("import ")))
			continue;
		str_cut_prefix(&line, STR("export "));
		buf_add(buf, line);
		buf_add_char(buf, '\n');
	}
}

static void add_themed(struct buf *buf, enum theme theme, const char *light, const char *dark)
{
	assets_add_source(buf, light);
	if (theme == THEME_AUTO)
		buf_add(buf, STR("@media (prefers-color-scheme: dark) {\n"));
	if (theme != THEME_LIGHT)
		assets_add_source(buf, dark);
	if (theme == THEME_AUTO)
		buf_add(buf, STR("}\n"));
}

void assets_add_style(struct buf *buf, enum theme theme)
{
	add_themed(buf, theme, asset_graph_css, asset_dark_css);
}

void assets_add_change_style(struct buf *buf, enum theme theme)
{
	add_themed(buf, theme, asset_change_css, asset_change_dark_css);
}

void assets_add_modules(struct buf *buf, const char *const *modules, size_t count)
{
	buf_add(buf, STR("(() => {\n\"use strict\";\n"));
	for (size_t i = 0; i < ARRAY_LEN(shared_modules); i++)
		assets_add_source(buf, shared_modules[i]);
	for (size_t i = 0; i < count; i++)
		assets_add_source(buf, modules[i]);
	buf_add(buf, STR("})();\n"));
}

void assets_add_script(struct buf *buf)
{
	assets_add_modules(buf, svg_modules, ARRAY_LEN(svg_modules));
}
