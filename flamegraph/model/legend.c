#include "flamegraph/model/legend.h"

#include "flamegraph/model/change_color.h"
#include "flamegraph/model/palette.h"

const char *legend_class_of(struct change change)
{
	if (change_is_new(change))
		return change_is_clear(change) ? "new" : "same new";
	if (change_is_removed(change))
		return change_is_clear(change) ? "removed" : "same removed";
	return change_is_clear(change) ? "" : "same";
}

static struct legend_key key_of(const char *word, uint64_t before, uint64_t after,
				bool is_essential)
{
	struct change change =
		change_judge(&(struct noise){ 0 }, weight_of(before), weight_of(after));

	return (struct legend_key){ word, change_color(change), legend_class_of(change),
				    is_essential };
}

static struct legend legend_of_changes(const struct graph *graph)
{
	const char *grey = comparison_knows_noise(&graph->comparison) ? "same or noise" : "same";
	struct legend legend = { 0 };

	legend.keys[legend.count++] = key_of("-50%", 10, 5, true);
	legend.keys[legend.count++] = key_of("-10%", 10, 9, false);
	legend.keys[legend.count++] = key_of(grey, 10, 10, false);
	legend.keys[legend.count++] = key_of("+10%", 10, 11, false);
	legend.keys[legend.count++] = key_of("+100%", 10, 20, true);
	legend.keys[legend.count++] = key_of("new", 0, 10, true);
	legend.keys[legend.count++] = key_of("removed", 10, 0, true);
	return legend;
}

struct legend legend_of_kinds(const struct graph *graph)
{
	struct legend legend = { 0 };
	unsigned kinds = 0;

	if (graph->settings->palette != &palette_default)
		return legend;
	for (size_t i = 0; i < graph->outline.names.count; i++)
		kinds |= 1U << graph->names.items[i].kind;
	for (enum name_kind kind = 0; kind < KIND_COUNT && kinds != 1U << KIND_PLAIN; kind++) {
		if (kinds >> kind & 1)
			legend.keys[legend.count++] =
				(struct legend_key){ name_kind_words[kind],
						     palette_legend_color(graph->palette, kind), "",
						     true };
	}
	return legend;
}

struct legend legend_of(const struct graph *graph)
{
	if (graph->sides)
		return legend_of_changes(graph);
	if (graph->box_colors)
		return (struct legend){ 0 };
	return legend_of_kinds(graph);
}
