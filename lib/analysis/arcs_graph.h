/* For lib/analysis/arcs.c: the call graph with its cycles taken out. */
#pragma once

#include "lib/analysis/arcs.h"

/* The caller in an arc that stands for a function's share as a root. */
#define ARCS_ROOT UINT32_MAX

struct arcs_graph {
	uint32_t function_count;
	uint32_t *order; /* every function, each before its callers */
	/*
	 * The arcs into f are list.items[first[f]] up to list.items[first[f + 1]], heaviest first.
	 * There is at least one, none weighs 0, and their sum fits in 64 bits.
	 */
	VEC(struct arc) list;
	size_t *first;
};

void arcs_graph_init(struct arcs_graph *graph, const struct arcs *arcs, enum arc_weights kind);
void arcs_graph_deinit(struct arcs_graph *graph);
