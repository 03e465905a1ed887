#include "flamegraph/text/grid.h"

#include <math.h>

/* Weights that are equal must not be told apart by the rounding of doubles. */
#define SLACK 1e-9
/* A box needs this many columns to show a name. */
#define LEGIBLE_COLUMNS 4
/* Of narrower ones, a tower shows this many. More would be tall bars that say nothing. */
#define NAMELESS_ROWS_MAX 2

/* A box that is wide enough to draw. A tower is a path of these from the root to a top. */
struct candidate {
	const struct box *box;
	uint32_t parent;
	uint32_t first_tower, end_tower; /* those that it is part of */
	uint32_t nameless_rows;          /* up to and including this one */
	double widest_callee;
	double worth;
	bool is_kept;
};

struct planner {
	const struct graph *graph;
	double column; /* the weight of one */
	VEC(struct candidate) candidates;
	uint32_t tower_count;
};

static double least_weight(const struct planner *planner)
{
	const struct min_width *least = &planner->graph->settings->min_width;
	double unit = least->is_percent ? graph_total(planner->graph) / 100 : planner->column;

	return fmax(planner->column, least->value * unit) * (1 - SLACK);
}

static void find_candidates(struct planner *planner)
{
	double least = least_weight(planner);
	bool is_full_height = planner->graph->settings->full_height;
	VEC(uint32_t) path = { 0 }; /* it ends at the last caller that is a candidate */

	vec_push(&path, 0);
	vec_push(&planner->candidates, (struct candidate){ .box = planner->graph->boxes.items });
	vec_foreach (box, &planner->graph->boxes) {
		double weight = weight_to_double(box->weight);

		if (!box->depth || box->depth > path.count)
			continue;
		path.count = box->depth;

		struct candidate candidate = { .box = box, .parent = vec_last(&path) };
		candidate.nameless_rows =
			planner->candidates.items[candidate.parent].nameless_rows +
			(weight < LEGIBLE_COLUMNS * planner->column);
		if (weight < least ||
		    (candidate.nameless_rows > NAMELESS_ROWS_MAX && !is_full_height))
			continue;
		vec_push(&path, (uint32_t)planner->candidates.count);
		vec_push(&planner->candidates, candidate);
	}
	vec_deinit(&path);
}

static void find_towers(struct planner *planner)
{
	struct candidate *all = planner->candidates.items;
	size_t count = planner->candidates.count;

	for (size_t i = 0; i < count; i++) {
		all[i].first_tower = planner->tower_count;
		planner->tower_count += i + 1 == count || all[i + 1].parent != i;
		all[i].end_tower = planner->tower_count;
	}
	for (size_t i = count - 1; i > 0; i--) {
		struct candidate *parent = &all[all[i].parent];

		if (parent->end_tower < all[i].end_tower)
			parent->end_tower = all[i].end_tower;
		parent->widest_callee =
			fmax(parent->widest_callee, weight_to_double(all[i].box->weight));
	}
}

/* In columns: the weight that does not go on to the widest callee. */
static double worth_of(const struct planner *planner, const struct candidate *candidate)
{
	const struct candidate *parent = &planner->candidates.items[candidate->parent];
	double width = weight_to_double(candidate->box->weight) / planner->column;
	double lost = width - candidate->widest_callee / planner->column;
	double from_parent = weight_to_double(parent->box->weight) / planner->column - width;

	if (candidate->box->depth <= 1)
		return INFINITY;
	/* A marker changes the meaning of all that lies on it. */
	if (graph_name(planner->graph, candidate->box)->kind == KIND_MARKER)
		return graph_total(planner->graph) / planner->column + lost;
	if (width < LEGIBLE_COLUMNS)
		return lost / LEGIBLE_COLUMNS;
	/* The first frame of a branch names it. */
	return fmax(lost, fmin(width, from_parent) / 2);
}

/* Of equals the deeper wins, since start-up code says little. */
static int compare_worth(const void *left, const void *right, void *candidates)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	double a_worth = ((const struct candidate *)candidates)[a].worth;
	double b_worth = ((const struct candidate *)candidates)[b].worth;

	if (a_worth != b_worth)
		return a_worth > b_worth ? -1 : 1;
	return (a < b) - (a > b);
}

static void keep_if_room(struct candidate *candidate, uint32_t *heights, uint32_t rows_max)
{
	for (uint32_t tower = candidate->first_tower; tower < candidate->end_tower; tower++) {
		if (heights[tower] == rows_max)
			return;
	}
	for (uint32_t tower = candidate->first_tower; tower < candidate->end_tower; tower++)
		heights[tower]++;
	candidate->is_kept = true;
}

static void choose(struct planner *planner, uint32_t rows_max)
{
	size_t count = planner->candidates.count;
	uint32_t *order = xcalloc(count, sizeof(*order));
	uint32_t *heights = xcalloc(planner->tower_count, sizeof(*heights));

	for (uint32_t i = 0; i < count; i++) {
		order[i] = i;
		planner->candidates.items[i].worth =
			worth_of(planner, &planner->candidates.items[i]);
	}
	qsort_r(order, count, sizeof(*order), compare_worth, planner->candidates.items);
	for (size_t i = 0; i < count; i++)
		keep_if_room(&planner->candidates.items[order[i]], heights, rows_max);
	free(heights);
	free(order);
}

/* What the walk knows of each box on its path. */
struct footing {
	uint32_t rows; /* up to this box, or to the tile under it */
	bool is_tile;
};

static uint32_t nearest_column(const struct grid *grid, double place)
{
	return (uint32_t)fmin(grid->columns, floor(place + 0.5 + SLACK));
}

static void place(struct grid *grid, const struct planner *planner)
{
	const struct candidate *next = planner->candidates.items;
	const struct candidate *last = &vec_last(&planner->candidates);
	/* With --minwidth, nothing stands in for the thinner boxes. */
	double least = planner->graph->settings->min_width.is_given ? least_weight(planner) : 0;
	VEC(struct footing) path = { 0 };

	vec_push(&path, (struct footing){ 0, true }); /* the ground */
	vec_foreach (box, &planner->graph->boxes) {
		struct footing under = path.items[box->depth];
		double start = box->start / planner->column;
		double end = start + weight_to_double(box->weight) / planner->column;
		bool is_candidate = next <= last && next->box == box;
		bool is_tile = is_candidate && next->is_kept;

		next += is_candidate;
		path.count = (size_t)box->depth + 1;
		vec_push(&path, (struct footing){ under.rows + is_tile, is_tile });
		if (is_tile)
			vec_push(&grid->tiles,
				 (struct tile){ box, under.rows, nearest_column(grid, start),
						nearest_column(grid, end), !under.is_tile });
		else if (under.is_tile && end > start && weight_to_double(box->weight) >= least)
			vec_push(&grid->specks, (struct speck){ under.rows, start, end });
	}
	vec_deinit(&path);
}

static int compare_tiles(const void *left, const void *right)
{
	const struct tile *a = left, *b = right;

	if (a->row != b->row)
		return a->row < b->row ? -1 : 1;
	return (a->box > b->box) - (a->box < b->box);
}

static int compare_specks(const void *left, const void *right)
{
	const struct speck *a = left, *b = right;

	if (a->row != b->row)
		return a->row < b->row ? -1 : 1;
	return (a->start > b->start) - (a->start < b->start);
}

void grid_init(struct grid *grid, const struct graph *graph, uint32_t columns, uint32_t rows_max)
{
	struct planner planner = { .graph = graph, .column = graph_total(graph) / columns };

	*grid = (struct grid){ .columns = columns };
	find_candidates(&planner);
	find_towers(&planner);
	choose(&planner, rows_max);
	place(grid, &planner);
	vec_sort(&grid->tiles, compare_tiles);
	vec_sort(&grid->specks, compare_specks);
	vec_deinit(&planner.candidates);
	grid->row_count = vec_last(&grid->tiles).row + 1;
	grid->row_count += grid->specks.count && vec_last(&grid->specks).row == grid->row_count;
}

void grid_deinit(struct grid *grid)
{
	vec_deinit(&grid->tiles);
	vec_deinit(&grid->specks);
}
