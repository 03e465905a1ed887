#include "flamegraph/svg/view_data.h"

#include "lib/encoding/zlib_base64.h"

json_t *view_data_units(const struct graph *graph, const struct units *units)
{
	static const char *const scales[] = {
		[SCALE_COUNT] = "count", [SCALE_TIME] = "time", [SCALE_BYTES] = "bytes"
	};
	json_t *object = must_allocate(json_object());

	json_set(object, "scale", json_string(scales[units->scale]));
	json_set(object, "word", json_printable(str_from(units->word), NULL));
	json_set(object, "factor", json_real(units->factor));
	json_set(object, "samplesPerWeight", json_real(units->samples_per_weight));
	json_set(object, "samplesAreExact", json_boolean(units->samples_are_exact));
	return object;
}

static json_t *describe_geometry(const struct page *page)
{
	const struct settings *settings = page->graph->settings;
	const struct min_width *least = &settings->min_width;
	double least_pixels = least->is_percent ? 0 : least->value;
	json_t *object = must_allocate(json_object());

	json_set(object, "width", json_real(settings->width ? page->width : PAGE_FLUID_WIDTH_MIN));
	json_set(object, "isFluid", json_boolean(!settings->width));
	json_set(object, "margin", json_real(PAGE_MARGIN));
	json_set(object, "headerHeight", json_real(page->header_height));
	json_set(object, "footerHeight", json_real(page->footer_height));
	json_set(object, "cutHeight", json_real(PAGE_CUT_HEIGHT));
	json_set(object, "rowHeight", json_real(page->row_height));
	json_set(object, "boxHeight", json_real(page_box_height(page)));
	json_set(object, "baseline", json_real(page_baseline(page)));
	json_set(object, "labelInset", json_real(PAGE_LABEL_INSET));
	json_set(object, "labelSize", json_real(page->label_size));
	json_set(object, "textSize", json_real(page->text_size));
	json_set(object, "fontWidth", json_real(settings->font_width));
	json_set(object, "screenRows", json_real(page->screen_rows));
	json_set(object, "leastPixels",
		 json_real(least->is_given ? least_pixels : PAGE_BOX_WIDTH_MIN));
	json_set(object, "leastShare", json_real(least->is_percent ? least->value / 100 : 0));
	json_set(object, "showsDust", json_boolean(!least->is_given));
	json_set(object, "isInverted", json_boolean(settings->inverted));
	json_set(object, "isFullHeight", json_boolean(settings->full_height));
	return object;
}

static json_t *describe_attributes(const struct graph *graph)
{
	json_t *object = must_allocate(json_object());
	struct buf key = { 0 };

	for (size_t i = 0; i < graph->outline.names.count; i++) {
		json_t *attributes = nameattr_find(&graph->nameattr, graph->names.items[i].raw);

		if (!attributes)
			continue;
		key.len = 0;
		buf_add_u64(&key, i);
		json_set(object, buf_cstr(&key), json_incref(attributes));
	}
	buf_deinit(&key);
	return object;
}

static json_t *describe_kinds(void)
{
	json_t *array = must_allocate(json_array());

	for (size_t kind = 0; kind < KIND_COUNT; kind++)
		json_push(array, json_string(name_kind_words[kind]));
	return array;
}

static json_t *describe_comparison(const struct comparison *comparison)
{
	const struct noise *noise = &comparison->noise;

	return json_pack("{sf sf sf sb}", "beforePeriod", noise->before_period, "afterPeriod",
			 noise->after_period, "fixedTotal", noise->fixed_total, "isNegated",
			 comparison->is_negated);
}

static void add_settings_line(struct buf *bytes, const struct page *page)
{
	const struct graph *graph = page->graph;
	const char *name_type = graph->settings->name_type;
	json_t *object = must_allocate(json_object());

	json_set(object, "geometry", describe_geometry(page));
	json_set(object, "units", view_data_units(graph, &graph->overview.units));
	json_set(object, "total", json_real(graph_total(graph)));
	if (graph->sides) {
		json_set(object, "comparison", describe_comparison(&graph->comparison));
		json_set(object, "whole", json_real(graph_whole(graph)));
	}
	json_set(object, "nameType",
		 json_printable(str_from(name_type ? name_type : "Function:"), NULL));
	json_set(object, "isReversed", json_boolean(graph->settings->reverse));
	json_set(object, "kinds", describe_kinds());
	json_set(object, "attributes", describe_attributes(graph));

	char *json = must_allocate(json_dumps(object, JSON_COMPACT));
	buf_printf(bytes, "%s\n", json);
	free(json);
	json_decref(object);
}

/* The viewer has the raw names, so most texts are told by one character. */
static void add_name_line(struct buf *bytes, const struct name *name, bool is_root, bool has_brief)
{
	bool is_prefix = !is_root && name->text.ptr == name->raw.ptr;

	buf_add_char(bytes, (char)('0' + name->kind));
	if (is_prefix && name->text.len == name->raw.len) {
		buf_add_char(bytes, '=');
	} else if (is_prefix && name->text.len + MARK_LEN == name->raw.len) {
		buf_add_char(bytes, '-');
	} else {
		buf_add_char(bytes, ':');
		buf_add(bytes, name->text);
	}
	if (has_brief && name->brief.len) {
		buf_add_char(bytes, '\t');
		buf_add(bytes, name->brief);
	}
	buf_add_char(bytes, '\n');
}

void view_data_write(const struct page *page, struct buf *text)
{
	const struct graph *graph = page->graph;
	struct buf bytes = { 0 };

	add_settings_line(&bytes, page);
	vec_foreach (name, &graph->names)
		color_format(&bytes, name->color);
	buf_add_char(&bytes, '\n');
	for (size_t i = 0; graph->box_colors && !graph->sides && i < graph->boxes.count; i++)
		color_format(&bytes, graph->box_colors[i]);
	buf_add_char(&bytes, '\n');
	vec_foreach (name, &graph->names)
		add_name_line(&bytes, name, name == &vec_last(&graph->names),
			      !graph->settings->truncate_right);
	zlib_base64_encode(buf_str(&bytes), text);
	buf_deinit(&bytes);
}
