#include "flamegraph/model/caption.h"

#include "flamegraph/model/sides.h"
#include "lib/base/utf8.h"

struct writer {
	struct caption *caption;
	const struct graph *graph;
	struct buf text;
};

static struct str keep(struct writer *writer)
{
	struct buf printable = { 0 };

	utf8_add_printable(&printable, buf_str(&writer->text));

	struct str kept = arena_copy_str(&writer->caption->arena, buf_str(&printable));
	buf_deinit(&printable);
	writer->text.len = 0;
	return kept;
}

static void add_warnings(struct writer *writer)
{
	struct buf lines = { 0 };

	if (writer->graph->sides) {
		sides_add_caveat(&lines, writer->graph);
		comparison_add_caveats(&lines, &writer->graph->comparison);
	} else {
		overview_add_caveats(&lines, &writer->graph->overview);
	}
	for (struct str rest = buf_str(&lines); rest.len;) {
		buf_add(&writer->text, str_split(&rest, '\n'));
		vec_push(&writer->caption->warnings, keep(writer));
	}
	buf_deinit(&lines);
}

static const char *title_of(const struct graph *graph)
{
	const struct settings *settings = graph->settings;

	if (settings->title && *settings->title)
		return settings->title;
	if (graph->sides)
		return "Differential";
	if (settings->flame_chart)
		return "Flame Chart";
	return settings->inverted ? "Icicle Graph" : "Flame Graph";
}

void caption_init(struct caption *caption, const struct graph *graph)
{
	struct writer writer = { caption, graph, { 0 } };
	const char *subtitle = graph->settings->subtitle;

	*caption = (struct caption){ 0 };
	buf_add(&writer.text, str_from(title_of(graph)));
	caption->title = keep(&writer);
	if (graph->sides)
		comparison_add_summary(&writer.text, &graph->comparison);
	else
		overview_add_summary(&writer.text, &graph->overview);
	if (graph->settings->reverse)
		buf_add(&writer.text, STR(OVERVIEW_SEPARATOR "merged from the leaves"));
	caption->summary = keep(&writer);
	if (!subtitle && graph->sides)
		comparison_add_commands(&writer.text, &graph->comparison);
	else if (subtitle || (subtitle = meta_text(&graph->overview.meta, "command")))
		buf_add(&writer.text, str_from(subtitle));
	caption->subtitle = keep(&writer);
	add_warnings(&writer);
	buf_deinit(&writer.text);
}

void caption_deinit(struct caption *caption)
{
	vec_deinit(&caption->warnings);
	arena_deinit(&caption->arena);
}
