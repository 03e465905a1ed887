#include "flamegraph/layout.h"

/* A row may be cut if no box has WIDE_BOX of it, and its legible boxes have less than WIDE_ROW. */
#define WIDE_BOX 0.1
#define WIDE_ROW 0.3
#define LEGIBLE_BOX 0.005
/* Rows kept above the last wide one, to show what its frames call. */
#define HEADROOM 2
/* How much of the first screen boxes must cover. */
#define SCREEN_FILL (1.0 / 3)
#define ROWS_MAX 400
/* In pixels. */
#define DUST_GAP 0.3
#define DUST_WIDTH_MIN 0.5
#define CUT_GAP 5

static bool is_visible(const struct layout *layout, const struct row_summary *row)
{
	double total = graph_total(layout->graph);

	if (row->widest * total >= layout->resolution.least_box)
		return true;
	return !layout->graph->settings->min_width.is_given && row->covered >= 4 * LEGIBLE_BOX;
}

void layout_init(struct layout *layout, const struct graph *graph, struct resolution resolution)
{
	double total = graph_total(graph);

	*layout = (struct layout){ .graph = graph, .resolution = resolution };
	vec_foreach (box, &graph->boxes) {
		double share = weight_to_double(box->weight) / total;

		vec_extend(&layout->rows, (size_t)box->depth + 1);

		struct row_summary *row = &layout->rows.items[box->depth];
		row->widest = share > row->widest ? share : row->widest;
		row->covered += share;
		row->covered_legibly += share >= LEGIBLE_BOX ? share : 0;
	}
	while (layout->rows.count > 1 && !is_visible(layout, &vec_last(&layout->rows)))
		layout->rows.count--;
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

/* Adds the box to the run, unless they are further apart than the gap. */
static bool extend(struct run *run, const struct box *box, double gap)
{
	if (run->end <= run->start || box->start - run->end > gap)
		return false;
	run->end = box->start + weight_to_double(box->weight);
	return true;
}

static void restart(struct run *run, const struct box *box)
{
	*run = (struct run){ box->start, box->start + weight_to_double(box->weight), box->depth,
			     box->depth };
}

static void keep_if_wide(run_list *runs, const struct run *run, double least)
{
	if (run->end > run->start && run->end - run->start >= least)
		vec_push(runs, *run);
}

void layout_find_dust(const struct layout *layout, uint32_t row_count, run_list *dust)
{
	double pixel = layout->resolution.pixel;
	struct run *open = xcalloc(row_count, sizeof(*open));

	vec_foreach (box, &layout->graph->boxes) {
		if (box->depth >= row_count || weight_is_zero(box->weight) ||
		    weight_to_double(box->weight) >= layout->resolution.least_box ||
		    extend(&open[box->depth], box, DUST_GAP * pixel))
			continue;
		keep_if_wide(dust, &open[box->depth], DUST_WIDTH_MIN * pixel);
		restart(&open[box->depth], box);
	}
	for (uint32_t row = 0; row < row_count; row++)
		keep_if_wide(dust, &open[row], DUST_WIDTH_MIN * pixel);
	free(open);
}

void layout_find_cuts(const struct layout *layout, uint32_t row_count, run_list *cuts)
{
	struct run run = { 0 };

	if (row_count == layout->rows.count)
		return;
	vec_foreach (box, &layout->graph->boxes) {
		if (weight_is_zero(box->weight))
			continue;
		if (box->depth > run.deepest && box->depth > row_count)
			run.deepest = box->depth;
		if (box->depth != row_count ||
		    extend(&run, box, CUT_GAP * layout->resolution.pixel))
			continue;
		keep_if_wide(cuts, &run, layout->resolution.least_box);
		restart(&run, box);
	}
	keep_if_wide(cuts, &run, layout->resolution.least_box);
}
