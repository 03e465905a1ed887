#include "flamegraph/model/layout.h"

#include <math.h>

/* A row may be cut if no box has WIDE_BOX of it, and its legible boxes have less than WIDE_ROW. */
#define WIDE_BOX 0.1
#define WIDE_ROW 0.3
#define LEGIBLE_BOX 0.005
/* Rows kept above the last wide one, to show what its frames call. */
#define HEADROOM 2
/* How much of the first screen boxes must cover. */
#define SCREEN_FILL 0.25
#define ROWS_MAX 400
/* In pixels. */
#define DUST_GAP 0.3
#define DUST_WIDTH_MIN 0.5
#define CUT_GAP 5

static struct run run_of(const struct box *box)
{
	return (struct run){ box->start, box->start + weight_to_double(box->weight), box->depth,
			     box->depth };
}

/* Adds next to the run, unless the run is empty or they are further apart than the gap. */
static bool extend(struct run *run, struct run next, double gap)
{
	if (run->end <= run->start || next.start - run->end > gap)
		return false;
	run->end = next.end;
	run->deepest = next.deepest > run->deepest ? next.deepest : run->deepest;
	return true;
}

static bool is_as_wide(const struct run *run, double least)
{
	return run->end > run->start && run->end - run->start >= least;
}

/* Across how wide a gap thin boxes look like one. With --minwidth they are left out altogether. */
static double dust_gap(const struct layout *layout)
{
	if (layout->graph->settings->min_width.is_given)
		return -INFINITY;
	return DUST_GAP * layout->resolution.pixel;
}

void layout_init(struct layout *layout, const struct graph *graph, struct resolution resolution)
{
	*layout = (struct layout){ .graph = graph, .resolution = resolution };

	double total = graph_total(graph), gap = dust_gap(layout);
	size_t visible_rows = 1;

	vec_foreach (box, &graph->boxes) {
		double weight = weight_to_double(box->weight), share = weight / total;

		if (weight <= 0)
			continue;
		vec_extend(&layout->rows, (size_t)box->depth + 1);

		struct row_summary *row = &layout->rows.items[box->depth];
		row->widest = share > row->widest ? share : row->widest;
		row->covered += share;
		row->covered_legibly += share >= LEGIBLE_BOX ? share : 0;
		if (!extend(&row->last_run, run_of(box), gap))
			row->last_run = run_of(box);
		if (box->depth >= visible_rows &&
		    (weight >= resolution.least_box ||
		     is_as_wide(&row->last_run, resolution.least_box)))
			visible_rows = box->depth + 1;
	}
	layout->rows.count = visible_rows;
}

void layout_deinit(struct layout *layout)
{
	vec_deinit(&layout->rows);
}

static double mean_cover(const struct row_summary *rows, uint32_t count)
{
	double sum = 0;

	for (uint32_t i = 0; i < count; i++)
		sum += rows[i].covered;
	return sum / count;
}

uint32_t layout_row_count(const struct layout *layout, uint32_t screen_rows)
{
	const struct row_summary *rows = layout->rows.items;
	uint32_t all = (uint32_t)layout->rows.count, count = 0;

	if (layout->graph->settings->full_height || all <= screen_rows)
		return all;
	while (count < all && count < ROWS_MAX - HEADROOM &&
	       (rows[count].widest >= WIDE_BOX || rows[count].covered_legibly >= WIDE_ROW))
		count++;
	count = count + HEADROOM < all ? count + HEADROOM : all;
	while (count > screen_rows &&
	       mean_cover(rows + count - screen_rows, screen_rows) < SCREEN_FILL)
		count--;
	return count > screen_rows ? count : screen_rows;
}

static void keep_dust(const struct layout *layout, const struct run *run, run_list *dust)
{
	if (is_as_wide(run, DUST_WIDTH_MIN * layout->resolution.pixel))
		vec_push(dust, *run);
}

void layout_find_dust(const struct layout *layout, uint32_t row_count, run_list *dust)
{
	if (layout->graph->settings->min_width.is_given)
		return;

	struct run *open = xcalloc(row_count, sizeof(*open));
	double gap = dust_gap(layout);

	vec_foreach (box, &layout->graph->boxes) {
		if (box->depth >= row_count || weight_is_zero(box->weight) ||
		    weight_to_double(box->weight) >= layout->resolution.least_box ||
		    extend(&open[box->depth], run_of(box), gap))
			continue;
		keep_dust(layout, &open[box->depth], dust);
		open[box->depth] = run_of(box);
	}
	for (uint32_t row = 0; row < row_count; row++)
		keep_dust(layout, &open[row], dust);
	free(open);
}

/* Only what would have been seen gets a mark, and marks that would overlap become one. */
static void keep_cut(const struct layout *layout, const struct run *run, run_list *cuts)
{
	if (is_as_wide(run, layout->resolution.least_box) &&
	    !(cuts->count && extend(&vec_last(cuts), *run, CUT_GAP * layout->resolution.pixel)))
		vec_push(cuts, *run);
}

void layout_find_cuts(const struct layout *layout, uint32_t row_count, run_list *cuts)
{
	struct run run = { 0 };

	vec_foreach (box, &layout->graph->boxes) {
		if (box->depth < row_count || weight_is_zero(box->weight))
			continue;
		if (box->depth > row_count) {
			run.deepest = box->depth > run.deepest ? box->depth : run.deepest;
		} else if (!extend(&run, run_of(box), dust_gap(layout))) {
			keep_cut(layout, &run, cuts);
			run = run_of(box);
		}
	}
	keep_cut(layout, &run, cuts);
}
