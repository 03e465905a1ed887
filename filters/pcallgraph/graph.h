/* The part of a call graph that is worth drawing. */
#pragma once

#include "lib/analysis/calls.h"
#include "lib/io/output.h"

struct limits {
	struct weight node_threshold, edge_threshold; /* percent */
	uint32_t max_nodes;
	/* Also keeps the number of edges in step with the nodes, and lets no node lose its last
	 * caller. */
	bool caps_edges;
};

struct graph {
	const struct costs *costs;
	VEC(uint32_t) nodes; /* groups, heaviest first */
	uint32_t *place_of;  /* for each group that is a node, its index among them */
	call_list edges;     /* heaviest first */
	size_t edges_left_out;
};

/* The result does not depend on the order of the input's lines. */
void graph_init(struct graph *graph, const struct costs *costs, const struct limits *limits);
void graph_deinit(struct graph *graph);

void graph_add_dot(struct buf *dot, const struct graph *graph);

/* Runs Graphviz's dot on the text, and writes what it draws in that format. */
int graphviz_render(struct str dot, const char *format, struct output *out, struct error *err);
