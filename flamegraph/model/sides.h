/* The boxes of a differential's graph: what each weighs on either side, and how wide that makes it.
 */
#pragma once

#include "flamegraph/model/graph.h"

/*
 * Given boxes as wide as their weights in the second column, adds their sides and colours, and
 * makes room for the paths that only the first column has. Fails if the widths overflow.
 */
int sides_add(struct graph *graph, struct error *err);

/* Of a box's total weight. The graph must be of a differential, here and below. */
struct change sides_change(const struct graph *graph, const struct box *box);

/* Adds "; +20 ms from 80 ms, +25.0%; self unchanged". */
void sides_add_text(struct buf *text, const struct graph *graph, const struct box *box);

/* Adds a line if a box lost so much of its width that a large change could be overlooked. */
void sides_add_caveat(struct buf *lines, const struct graph *graph);
