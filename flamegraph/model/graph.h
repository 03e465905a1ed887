/* A flame graph as every format sees it: boxes, names, colours and units, but no pixels. */
#pragma once

#include "flamegraph/model/nameattr.h"
#include "flamegraph/model/names.h"
#include "flamegraph/model/settings.h"
#include "lib/analysis/comparison.h"
#include "lib/analysis/costs.h"
#include "lib/profile/outline.h"

struct box {
	uint32_t name;  /* an index into the graph's names */
	uint32_t depth; /* 0 for the root */
	double start;   /* the weight to its left */
	/* Its width. In a differential, that includes the removed paths that lie on it. */
	struct weight weight;
};

/* In the order of a differential's columns. */
struct box_sides {
	struct cost first, second;
};

struct graph {
	const struct settings *settings;
	const struct palette *palette;
	const struct profile *profile;
	struct outline outline;
	/* The root, and then one for each of the outline's frames: callers before their callees. */
	VEC(struct box) boxes;
	/* The outline's, and then the root's. */
	VEC(struct name) names;
	/* NULL unless a box's colour depends on more than its name. */
	color *box_colors;
	struct nameattr nameattr;

	/* Of a differential, these describe the second column. */
	struct weight sum; /* of the stacks; --total may make the root heavier */
	struct overview overview;

	/* Only for a differential; see sides.h. */
	struct box_sides *sides; /* for each box; otherwise NULL */
	struct comparison comparison;

	struct packing *packing; /* NULL without GRAPH_AND_PROFILE */
	struct arena arena;
};

enum graph_content {
	GRAPH_ALONE,
	GRAPH_AND_PROFILE, /* for graph_packed_profile() */
};

/* Applies --base and --reverse to the profile. Call graph_deinit() even after a failure. */
int graph_init(struct graph *graph, struct profile *profile, const struct settings *settings,
	       enum graph_content content, struct error *err);
void graph_deinit(struct graph *graph);

/* The text of packed_write(). It is made while the graph is drawn, so ask for it last. */
struct str graph_packed_profile(const struct graph *graph);

/* The weight that fills the width. */
static inline double graph_total(const struct graph *graph)
{
	return weight_to_double(graph->boxes.items[0].weight);
}

/* What a box's stacks weigh, which in a differential may be less than its width. */
static inline struct weight graph_weight(const struct graph *graph, const struct box *box)
{
	return graph->sides ? graph->sides[box - graph->boxes.items].second.total : box->weight;
}

/* The weight that is 100%. It is 0 if a differential has nothing left. */
double graph_whole(const struct graph *graph);

/* Of that, from 0 to 1. */
double graph_share(const struct graph *graph, const struct box *box);

static inline const struct name *graph_name(const struct graph *graph, const struct box *box)
{
	return &graph->names.items[box->name];
}

static inline color graph_color(const struct graph *graph, const struct box *box)
{
	return graph->box_colors ? graph->box_colors[box - graph->boxes.items]
				 : graph_name(graph, box)->color;
}
