/* Where everything goes in a picture of a graph, in pixels from its top left corner. */
#pragma once

#include "flamegraph/model/caption.h"
#include "flamegraph/model/layout.h"

#define PAGE_MARGIN 10
/* A strip beyond the last row, for the marks on towers that were cut. */
#define PAGE_CUT_HEIGHT 8
/* In a narrower window, the picture shrinks instead of being laid out again. */
#define PAGE_FLUID_WIDTH_MIN 760
/* The default for --minwidth. */
#define PAGE_BOX_WIDTH_MIN 1.0
#define PAGE_LABEL_INSET 3

struct page {
	const struct graph *graph;
	struct caption caption;
	struct layout layout;
	run_list dust, cuts;
	VEC(struct str) warning_lines;

	double width, height;
	double header_height, footer_height;
	double text_size, title_size, line_height; /* in the header and the footer */
	double row_height, label_size;
	uint32_t row_count, screen_rows;
};

void page_init(struct page *page, const struct graph *graph);
void page_deinit(struct page *page);

static inline double page_x(const struct page *page, double weight)
{
	return PAGE_MARGIN + weight / page->layout.resolution.pixel;
}

/* The top of a row. */
double page_y(const struct page *page, uint32_t depth);

/* The height of a box, which leaves a gap between rows; and its label's distance from its top. */
double page_box_height(const struct page *page);
double page_baseline(const struct page *page);

/* How many columns of text of that size fit in the width. */
size_t page_columns(const struct page *page, double width, double font_size);
