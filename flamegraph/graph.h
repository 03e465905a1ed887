/* A flame graph as every format sees it: boxes, names, colours and units, but no pixels. */
#pragma once

#include "flamegraph/nameattr.h"
#include "flamegraph/names.h"
#include "flamegraph/settings.h"
#include "lib/outline.h"
#include "lib/overview.h"

struct box {
	uint32_t name;  /* an index into the graph's names */
	uint32_t depth; /* 0 for the root */
	double start;   /* the weight to its left */
	struct weight weight;
};

struct graph {
	const struct settings *settings;
	const struct profile *profile;
	struct outline outline;
	/* The root, and then one for each of the outline's frames: callers before their callees. */
	VEC(struct box) boxes;
	/* The outline's, and then the root's. */
	VEC(struct name) names;
	/* NULL unless a box's colour depends on more than its name. */
	color *box_colors;
	struct nameattr nameattr;

	struct weight sum; /* of the stacks; --total may make the root heavier */
	struct overview overview;

	struct arena arena;
};

/* Applies --base and --reverse to the profile. Call graph_deinit() even after a failure. */
int graph_init(struct graph *graph, struct profile *profile, const struct settings *settings,
	       struct error *err);
void graph_deinit(struct graph *graph);

/* The weight that is 100%. */
static inline double graph_total(const struct graph *graph)
{
	return weight_to_double(graph->boxes.items[0].weight);
}

static inline const struct name *graph_name(const struct graph *graph, const struct box *box)
{
	return &graph->names.items[box->name];
}

static inline color graph_color(const struct graph *graph, const struct box *box)
{
	return graph->box_colors ? graph->box_colors[box - graph->boxes.items]
				 : graph_name(graph, box)->color;
}
