#include "flamegraph/html/report.h"
#include "flamegraph/model/legend.h"
#include "lib/base/utf8.h"
#include "lib/encoding/json_text.h"
#include "lib/encoding/zlib_base64.h"
#include "lib/profile/comm.h"

static bool is_titled_by_subtitle(const struct page *page)
{
	const char *title = page->graph->settings->title;

	return !(title && *title) && page->caption.subtitle.len;
}

struct str report_title(const struct page *page)
{
	const char *title = page->graph->settings->title;

	if (is_titled_by_subtitle(page))
		return page->caption.subtitle;
	return (title && *title) || page->graph->sides ? page->caption.title : STR("Profile");
}

static void describe_caption(json_t *object, const struct page *page)
{
	json_t *notes = must_allocate(json_array());

	json_set(object, "title", json_printable(report_title(page), NULL));
	json_set(object, "subtitle",
		 json_printable(is_titled_by_subtitle(page) ? STR("") : page->caption.subtitle,
				NULL));
	json_set(object, "summary", json_printable(page->caption.summary, NULL));
	vec_foreach (warning, &page->caption.warnings)
		json_push(notes, json_printable(*warning, NULL));
	json_set(object, "notes", notes);
}

static json_t *describe_first_view(const struct settings *asked)
{
	return json_pack("{ss ss ss ss ss}", "mode", asked->flame_chart ? "chart" : "graph",
			 "direction", asked->reverse ? "bottom-up" : "top-down", "shape",
			 asked->inverted ? "icicle" : "flame", "order",
			 asked->sort_by_weight ? "weight" : "name", "theme",
			 theme_words[asked->theme]);
}

static json_t *describe_unit_options(const struct graph *graph)
{
	const struct settings *settings = graph->settings;
	json_t *words = must_allocate(json_array());

	if (settings->count_name) {
		json_push(words, json_string("--countname"));
		json_push(words, json_printable(str_from(settings->count_name), NULL));
	}
	if (settings->factor != 1)
		json_push(words, json_sprintf("--factor=%.15g", settings->factor));
	return words;
}

/* The boxes that name a thread. */
static json_t *describe_comms(const struct graph *graph)
{
	const struct profile *profile = graph->profile;
	json_t *boxes = must_allocate(json_array());
	bool *is_comm = comm_find_nodes(profile);
	size_t last_box = 0;

	vec_foreach (step, &graph->outline.steps) {
		uint32_t node = step->stack->node;

		last_box += step->add;
		for (uint32_t i = 0; i < step->add; i++) {
			if (is_comm[node])
				json_push(boxes, json_integer((json_int_t)(last_box - i)));
			node = tree_parent(&profile->tree, node);
		}
	}
	free(is_comm);
	return boxes;
}

/* The bytes of the names that a JavaScript string cannot hold, so that saving loses nothing. */
static json_t *describe_odd_names(const struct graph *graph)
{
	json_t *names = must_allocate(json_array());

	vec_foreach (name, &graph->outline.names) {
		if (utf8_is_valid(*name))
			continue;

		json_t *entry = must_allocate(json_array());
		json_push(entry, json_integer(name - graph->outline.names.items));
		for (size_t i = 0; i < name->len; i++)
			json_push(entry, json_integer((unsigned char)name->ptr[i]));
		json_push(names, entry);
	}
	return names;
}

static json_t *color_value(color c)
{
	return json_sprintf("#%06x", c);
}

static json_t *describe_legend(struct legend legend)
{
	json_t *keys = must_allocate(json_array());

	for (const struct legend_key *key = legend.keys; key < legend.keys + legend.count; key++)
		json_push(keys, json_pack("{ss so ss}", "word", key->word, "color",
					  color_value(key->color), "classes", key->class));
	return keys;
}

static json_t *describe_meta(const struct meta *meta)
{
	struct buf line = { 0 };

	meta_format(meta, &line);

	json_t *value = json_string(buf_cstr(&line));
	buf_deinit(&line);
	return value;
}

static json_t *describe_run(const struct graph *graph, const struct overview *overview)
{
	struct units units = overview->units;

	units.factor = graph->settings->factor;
	return json_pack("{so so so}", "metaLine", describe_meta(&overview->meta), "units",
			 view_data_units(graph, &units), "facts", report_facts(graph, overview));
}

static json_t *describe_runs(const struct graph *graph)
{
	if (!graph->sides)
		return json_pack("[o]", describe_run(graph, &graph->overview));
	return json_pack("[oo]", describe_run(graph, &graph->comparison.before),
			 describe_run(graph, &graph->comparison.after));
}

void report_data_write(const struct page *page, const struct settings *asked, struct buf *text)
{
	const struct graph *graph = page->graph;
	json_t *object = must_allocate(json_object());
	struct buf json = { 0 };

	describe_caption(object, page);
	json_set(object, "firstView", describe_first_view(asked));
	json_set(object, "unitOptions", describe_unit_options(graph));
	json_set(object, "metaLine", describe_meta(&graph->profile->meta));
	json_set(object, "isInTimeOrder", json_boolean(graph->profile->time_order));
	json_set(object, "commBoxes", describe_comms(graph));
	json_set(object, "oddNames", describe_odd_names(graph));
	json_set(object, "runs", describe_runs(graph));
	json_set(object, "kindLegend", describe_legend(legend_of_kinds(graph)));
	json_set(object, "changeLegend",
		 describe_legend(graph->sides ? legend_of(graph) : (struct legend){ 0 }));
	json_set(object, "searchColor", color_value(asked->search_color));
	if (asked->embeds_source)
		json_set(object, "sources", report_excerpts(graph));
	json_text_add(&json, object);
	zlib_base64_encode(buf_str(&json), text);
	buf_deinit(&json);
	json_decref(object);
}
