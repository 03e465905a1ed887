#include "flamegraph/model/sides.h"

#include "flamegraph/model/change_color.h"
#include "lib/names/label.h"

/* A box is a remnant if it has this little of its width left, and had this much of the whole. */
#define REMNANT_PART_MAX 0.1
#define REMNANT_SHARE_MIN 0.05
#define REMNANT_NAME_COLUMNS 40

struct links {
	uint32_t *parent_of; /* for each box */
	uint32_t *leaf_of;   /* for each of the outline's steps, the box in which its stack ends */
};

static struct links find_links(const struct graph *graph)
{
	const struct outline *outline = &graph->outline;
	struct links links = { xcalloc(graph->boxes.count, sizeof(uint32_t)),
			       xcalloc(outline->steps.count, sizeof(uint32_t)) };
	uint32_t leaf = 0, next = 1;

	vec_foreach (step, &outline->steps) {
		for (uint32_t i = 0; i < step->drop; i++)
			leaf = links.parent_of[leaf];
		for (uint32_t i = 0; i < step->add; i++) {
			links.parent_of[next] = leaf;
			leaf = next++;
		}
		links.leaf_of[step - outline->steps.items] = leaf;
	}
	return links;
}

/* No sum can overflow, as comparison_init() has added up each column. */
static void weigh(struct graph *graph, const struct links *links)
{
	struct box_sides *sides = graph->sides;

	for (size_t i = 0; i < graph->outline.steps.count; i++) {
		const struct stack *stack = graph->outline.steps.items[i].stack;

		weight_add(&sides[links->leaf_of[i]].first.self, stack->before);
		weight_add(&sides[links->leaf_of[i]].second.self, stack->weight);
	}
	for (size_t box = graph->boxes.count - 1; box > 0; box--) {
		struct box_sides *own = &sides[box], *parent = &sides[links->parent_of[box]];

		weight_add(&own->first.total, own->first.self);
		weight_add(&own->second.total, own->second.self);
		weight_add(&parent->first.total, own->first.total);
		weight_add(&parent->second.total, own->second.total);
	}
}

/* viewer/model.js does the same. */
static int place(struct graph *graph, const struct links *links, struct error *err)
{
	struct box *boxes = graph->boxes.items;
	struct weight reached = weight_of(0);
	size_t next = 1;

	vec_foreach (box, &graph->boxes)
		box->weight = weight_of(0);
	vec_foreach (step, &graph->outline.steps) {
		uint32_t leaf = links->leaf_of[step - graph->outline.steps.items];
		struct weight width = weight_is_zero(graph->sides[leaf].second.total)
					      ? step->stack->before
					      : step->stack->weight;

		for (uint32_t i = 0; i < step->add; i++)
			boxes[next++].start = weight_to_double(reached);
		weight_add(&boxes[leaf].weight, width);
		if (!weight_add(&reached, width))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
	}
	for (size_t box = graph->boxes.count - 1; box > 0; box--)
		weight_add(&boxes[links->parent_of[box]].weight, boxes[box].weight);
	return 0;
}

int sides_add(struct graph *graph, struct error *err)
{
	struct links links = find_links(graph);

	graph->sides = xcalloc(graph->boxes.count, sizeof(*graph->sides));
	graph->box_colors = xcalloc(graph->boxes.count, sizeof(*graph->box_colors));
	weigh(graph, &links);
	vec_foreach (box, &graph->boxes)
		graph->box_colors[box - graph->boxes.items] =
			change_color(sides_change(graph, box));

	int status = place(graph, &links, err);
	free(links.parent_of);
	free(links.leaf_of);
	return status;
}

struct change sides_change(const struct graph *graph, const struct box *box)
{
	const struct box_sides *sides = &graph->sides[box - graph->boxes.items];

	return comparison_judge(&graph->comparison, sides->first.total, sides->second.total);
}

void sides_add_text(struct buf *text, const struct graph *graph, const struct box *box)
{
	const struct box_sides *sides = &graph->sides[box - graph->boxes.items];
	struct change self =
		comparison_judge(&graph->comparison, sides->first.self, sides->second.self);

	buf_add(text, STR("; "));
	change_add_text(text, &graph->overview.units, sides_change(graph, box), false);
	/* A reversed stack ends in its outermost caller, so what ends at a box is not its own work.
	 */
	if (!box->depth || graph->settings->reverse)
		return;
	buf_add(text, STR("; self "));
	change_add_text(text, &graph->overview.units, self, true);
}

void sides_add_caveat(struct buf *lines, const struct graph *graph)
{
	const struct box *largest = NULL;
	double least = REMNANT_SHARE_MIN * weight_to_double(graph->sides[0].first.total);
	double most_lost = 0;

	vec_foreach (box, &graph->boxes) {
		double was = weight_to_double(graph->sides[box - graph->boxes.items].first.total);
		double width = weight_to_double(box->weight);

		/* Of equals the deeper, which is the cause. */
		if (was >= least && width < REMNANT_PART_MAX * was && was - width >= most_lost &&
		    width < REMNANT_SHARE_MIN * graph_total(graph) &&
		    change_is_clear(sides_change(graph, box))) {
			largest = box;
			most_lost = was - width;
		}
	}
	if (!largest)
		return;
	label_add_name(lines, graph_name(graph, largest)->text, REMNANT_NAME_COLUMNS);
	buf_add(lines, STR(" is drawn thin, but changed by "));
	buf_add(lines, str_from(change_sign(sides_change(graph, largest))));
	units_add_weight(lines, &graph->overview.units, change_size(sides_change(graph, largest)));
	buf_add(lines, STR("; preport lists the largest changes\n"));
}
