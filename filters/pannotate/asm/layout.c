#include "filters/pannotate/asm/layout.h"

#include <sys/param.h>

/* Fewer instructions than this are not worth leaving out. */
#define GAP_MIN 8
/* A loop with weight is shown whole if it has no more instructions. */
#define WHOLE_LOOP_MAX 32

struct loop {
	size_t top, bottom;
};

static int compare_address(const void *key, const void *item)
{
	uint64_t a = *(const uint64_t *)key, b = ((const struct instruction *)item)->address;

	return (a > b) - (a < b);
}

static int compare_length(const void *left, const void *right)
{
	const struct loop *a = left, *b = right;
	size_t a_len = a->bottom - a->top, b_len = b->bottom - b->top;

	return a_len != b_len ? (a_len > b_len) - (a_len < b_len)
			      : (a->top > b->top) - (a->top < b->top);
}

/* For each instruction, 1 + the index of the last one that jumps back to it; or 0. The caller frees
 * it. */
static size_t *follow_jumps(const struct code *code, struct row *rows)
{
	const struct instruction *list = code->list.items;
	size_t *loop_ends = xcalloc(code->list.count, sizeof(*loop_ends));

	for (size_t i = 0; i < code->list.count; i++) {
		const struct instruction *target =
			list[i].reference == REFERS_BY_JUMP
				? bsearch(&list[i].target, list, code->list.count, sizeof(*list),
					  compare_address)
				: NULL;

		if (!target)
			continue;
		rows[target - list].is_target = true;
		if (target < &list[i])
			loop_ends[target - list] = i + 1;
	}
	return loop_ends;
}

static void show(struct row *rows, size_t first, size_t last)
{
	for (; first <= last; first++)
		rows[first].is_shown = true;
}

static void draw_loop(struct code_layout *layout, struct loop loop)
{
	unsigned lane = 0;

	for (size_t i = loop.top; i <= loop.bottom; i++) {
		for (unsigned inner = lane; inner < LOOP_LANES; inner++)
			lane = layout->rows[i].lanes[inner] ? inner + 1 : lane;
	}
	if (lane == LOOP_LANES)
		return;
	for (size_t i = loop.top; i <= loop.bottom; i++)
		layout->rows[i].lanes[lane] = i == loop.top     ? LANE_TOP
					      : i < loop.bottom ? LANE_BODY
								: LANE_BOTTOM;
	layout->lane_count = MAX(layout->lane_count, lane + 1);
}

static bool has_weight(const struct code *code, struct loop loop)
{
	while (loop.top <= loop.bottom && !code->list.items[loop.top].weight)
		loop.top++;
	return loop.top <= loop.bottom;
}

/* Compilers put cold code last, and it jumps back too. So a loop is drawn only if both ends are
 * shown. */
static void draw_loops(const struct code *code, struct code_layout *layout)
{
	size_t *loop_ends = follow_jumps(code, layout->rows);
	VEC(struct loop) loops = { 0 };

	for (size_t top = 0; top < code->list.count; top++) {
		struct loop loop = { top, loop_ends[top] - 1 };

		if (loop_ends[top] && has_weight(code, loop))
			vec_push(&loops, loop);
	}
	vec_sort(&loops, compare_length);
	vec_foreach (loop, &loops) {
		if (loop->bottom - loop->top < WHOLE_LOOP_MAX)
			show(layout->rows, loop->top, loop->bottom);
		if (layout->rows[loop->bottom].is_shown && layout->rows[loop->top].is_shown)
			draw_loop(layout, *loop);
	}
	vec_deinit(&loops);
	free(loop_ends);
}

struct code_layout layout_code(const struct code *code, uint32_t context)
{
	size_t count = code->list.count, next = 0;
	struct code_layout layout = { xcalloc(count, sizeof(*layout.rows)), 0 };

	for (size_t i = 0; i < count; i++) {
		if (!code->list.items[i].weight)
			continue;

		size_t last = i + MIN(context, count - 1 - i);
		show(layout.rows, MAX(next, i - MIN(context, i)), last);
		next = last;
	}
	draw_loops(code, &layout);
	for (size_t i = 0, gap = 0; i <= count; i++) {
		if (i < count && !layout.rows[i].is_shown) {
			gap++;
			continue;
		}
		if (gap && gap < GAP_MIN)
			show(layout.rows, i - gap, i - 1);
		gap = 0;
	}
	return layout;
}
