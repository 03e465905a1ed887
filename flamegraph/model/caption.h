/* The words around a graph: what it shows, and how far to trust it. */
#pragma once

#include "flamegraph/model/graph.h"

/* All are printable text. The subtitle may be empty. */
struct caption {
	struct str title, summary, subtitle;
	VEC(struct str) warnings;
	struct arena arena;
};

void caption_init(struct caption *caption, const struct graph *graph);
void caption_deinit(struct caption *caption);
