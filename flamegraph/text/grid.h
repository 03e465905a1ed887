/*
 * Lays a graph out in a terminal's few rows and columns. Real stacks are deeper than any window,
 * and cutting their tops would hide the work. So a tower that is too high loses the callers that
 * say least: those that pass nearly all of their weight on to one callee.
 */
#pragma once

#include "flamegraph/model/graph.h"

struct tile {
	const struct box *box;
	uint32_t row;        /* 0 for the root */
	uint32_t start, end; /* columns */
	bool skips_callers;  /* whether frames are left out between this and the one it lies on */
};

/* A box that lies on a tile but is not drawn, in fractions of columns. */
struct speck {
	uint32_t row;
	double start, end;
};

/* Both lists are in order of row, and then of column. */
struct grid {
	uint32_t columns, row_count;
	VEC(struct tile) tiles;
	VEC(struct speck) specks;
};

/* Tiles take at most rows_max rows, which is at least 3. Specks may take one more. */
void grid_init(struct grid *grid, const struct graph *graph, uint32_t columns, uint32_t rows_max);
void grid_deinit(struct grid *grid);
