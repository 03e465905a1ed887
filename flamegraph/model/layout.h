/*
 * Decides how many rows of a graph to draw, and what stands in for the boxes that are not drawn.
 * viewer/layout.js does the same for each zoom.
 */
#pragma once

#include "flamegraph/model/graph.h"

/* All are weights. */
struct resolution {
	double pixel;
	double least_box; /* lighter boxes are not drawn */
};

/* Neighbours in a row, taken together. */
struct run {
	double start, end;
	uint32_t depth;
	uint32_t deepest; /* of a cut: the depth of the highest box above it */
};

typedef VEC(struct run) run_list;

struct row_summary {
	double widest, covered;
	double covered_legibly; /* by boxes wide enough to point at */
	struct run last_run;
};

struct layout {
	const struct graph *graph;
	struct resolution resolution;
	/* In shares of the whole, up to the last row with anything to see. */
	VEC(struct row_summary) rows;
};

void layout_init(struct layout *layout, const struct graph *graph, struct resolution resolution);
void layout_deinit(struct layout *layout);

/*
 * How many rows to draw, if screen_rows fit on the first screen. It is more than that only if
 * wide frames lie deeper, and then never so many that the first screen shows only thin towers.
 */
uint32_t layout_row_count(const struct layout *layout, uint32_t screen_rows);

/* Adds the runs of boxes that are too thin to draw, but together wide enough to see. */
void layout_find_dust(const struct layout *layout, uint32_t row_count, run_list *dust);

/* Adds the runs of boxes in the first row that is not drawn. */
void layout_find_cuts(const struct layout *layout, uint32_t row_count, run_list *cuts);
