/* The parts of a graph in text. text.c makes a page of them. */
#pragma once

#include "flamegraph/text/cells.h"
#include "flamegraph/text/grid.h"
#include "lib/io/output.h"
#include "lib/io/terminal.h"

/* Each takes one cell. */
#define SKIP_SIGN "\u00bb"
#define SPECK_SIGN "\u2591"

struct screen {
	const struct graph *graph;
	struct terminal terminal;
	bool has_true_color;
	struct ruler ruler;
	uint32_t columns;
};

/* Starts dark text on that colour, which terminal_end_style() with any style ends. */
void screen_start_fill(const struct screen *screen, struct buf *buf, color fill);

/* What rows_write() has used, and so needs explaining. */
struct signs {
	bool has_skips, has_specks;
};

struct signs rows_write(const struct screen *screen, const struct grid *grid, struct output *out);
