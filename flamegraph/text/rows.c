/* The boxes: "[name 12%  ]" in plain text, and a filled strip with an edge in colour. */
#include <math.h>

#include "flamegraph/model/sides.h"
#include "flamegraph/text/screen.h"

#define LEFT_EDGE "\u258f"
/* A figure is shown only if it leaves the name whole, or this long. */
#define NAME_CELLS_FOR_SHARE 24
#define NAME_CELLS_FOR_CHANGE 5

struct painter {
	const struct screen *screen;
	const struct grid *grid;
	struct buf *line;
	struct buf figure, scratch;
	float *cover; /* for each column of the row, how much of it specks take */
	struct signs signs;
};

static void add_repeated(struct buf *buf, char c, size_t count)
{
	memset(buf_reserve(buf, count), c, count);
	buf->len += count;
}

/* Adds " 12.5%"; in a differential " +25.0%", " new" or " removed", and nothing for noise. */
static void add_figure(struct buf *figure, const struct graph *graph, const struct box *box)
{
	struct change change = graph->sides ? sides_change(graph, box) : (struct change){ 0 };

	if (!graph->sides) {
		buf_add_char(figure, ' ');
		units_add_share(figure, graph_share(graph, box));
	} else if (change_is_new(change) || change_is_removed(change)) {
		buf_add(figure, change_is_new(change) ? STR(" new") : STR(" removed"));
		buf_add(figure, change_is_clear(change) ? STR("") : STR("?"));
	} else if (change_is_clear(change)) {
		buf_add_char(figure, ' ');
		change_add_percent(figure, change);
	}
}

/* What stands for a figure that has no room, unless colour says as much. */
static char sign_of(const struct screen *screen, const struct box *box)
{
	if (!screen->graph->sides)
		return '\0';

	struct change change = sides_change(screen->graph, box);
	if (change_is_new(change) || change_is_removed(change))
		return change_is_new(change) ? '*' : '/';
	if (screen->terminal.has_color || !change_is_clear(change))
		return '\0';
	return change.verdict == VERDICT_GREW ? '+' : '-';
}

static bool has_room_for_figure(struct painter *painter, const struct name *name, size_t cells)
{
	const struct screen *screen = painter->screen;
	size_t least = screen->graph->sides ? NAME_CELLS_FOR_CHANGE : NAME_CELLS_FOR_SHARE;

	painter->scratch.len = 0;

	size_t whole = cells_add(&painter->scratch, &screen->ruler, name->text);
	return painter->figure.len + (whole < least ? whole : least) <= cells;
}

static void add_label(struct painter *painter, const struct tile *tile, size_t cells)
{
	const struct screen *screen = painter->screen;
	const struct name *name = graph_name(screen->graph, tile->box);
	struct str brief = screen->graph->settings->truncate_right ? STR("") : name->brief;
	struct buf *figure = &painter->figure;
	char sign = sign_of(screen, tile->box);

	figure->len = 0;
	add_figure(figure, screen->graph, tile->box);
	if (tile->skips_callers && cells > (sign != '\0')) {
		buf_add(painter->line, STR(SKIP_SIGN));
		painter->signs.has_skips = true;
		cells--;
	}
	if (!has_room_for_figure(painter, name, cells)) {
		figure->len = 0;
		if (sign && cells) {
			buf_add_char(painter->line, sign);
			cells--;
		}
	}
	cells -= figure->len;
	cells -= cells_add_label(painter->line, &screen->ruler, name->text, brief, cells);
	buf_add(painter->line, buf_str(figure));
	add_repeated(painter->line, sign == '/' ? '/' : ' ', cells);
}

static void add_tile(struct painter *painter, const struct tile *tile, size_t cells)
{
	const struct screen *screen = painter->screen;
	struct buf *line = painter->line;

	if (screen->terminal.has_color) {
		screen_start_fill(screen, line, graph_color(screen->graph, tile->box));
		buf_add(line, STR(LEFT_EDGE));
		add_label(painter, tile, cells - 1);
		terminal_end_style(&screen->terminal, line, STYLE_BOLD);
	} else if (cells == 1) {
		buf_add_char(line, '|');
	} else {
		buf_add_char(line, '[');
		add_label(painter, tile, cells - 2);
		buf_add_char(line, ']');
	}
}

static bool is_covered(const struct painter *painter, uint32_t column)
{
	return painter->cover[column] >= 0.5F;
}

/* Adds the columns between two tiles. */
static void add_gap(struct painter *painter, uint32_t start, uint32_t end)
{
	const struct terminal *terminal = &painter->screen->terminal;

	for (uint32_t column = start; column < end;) {
		if (!is_covered(painter, column)) {
			buf_add_char(painter->line, ' ');
			column++;
			continue;
		}
		terminal_start_style(terminal, painter->line, STYLE_FAINT);
		for (; column < end && is_covered(painter, column); column++)
			buf_add(painter->line, STR(SPECK_SIGN));
		terminal_end_style(terminal, painter->line, STYLE_FAINT);
		painter->signs.has_specks = true;
	}
}

static void spread(struct painter *painter, const struct speck *speck)
{
	for (uint32_t column = (uint32_t)speck->start;
	     column < speck->end && column < painter->grid->columns; column++)
		painter->cover[column] +=
			(float)(fmin(speck->end, column + 1) - fmax(speck->start, column));
}

/* Where a row's items start in the grid's lists. */
struct row_start {
	size_t tile, speck;
};

static struct row_start *find_row_starts(const struct grid *grid)
{
	struct row_start *starts = xcalloc((size_t)grid->row_count + 1, sizeof(*starts));

	vec_foreach (tile, &grid->tiles)
		starts[tile->row + 1].tile++;
	vec_foreach (speck, &grid->specks)
		starts[speck->row + 1].speck++;
	for (uint32_t row = 0; row < grid->row_count; row++) {
		starts[row + 1].tile += starts[row].tile;
		starts[row + 1].speck += starts[row].speck;
	}
	return starts;
}

/* A row of nothing but specks too faint to see is left out. */
static void add_row(struct painter *painter, struct row_start start, struct row_start end)
{
	const struct grid *grid = painter->grid;
	struct buf *line = painter->line;
	size_t line_start = line->len;
	uint32_t reached = 0;

	memset(painter->cover, 0, grid->columns * sizeof(*painter->cover));
	for (size_t i = start.speck; i < end.speck; i++)
		spread(painter, &grid->specks.items[i]);
	for (size_t i = start.tile; i < end.tile; i++) {
		const struct tile *tile = &grid->tiles.items[i];
		uint32_t from = tile->start > reached ? tile->start : reached;

		if (from >= tile->end)
			continue;
		add_gap(painter, reached, from);
		add_tile(painter, tile, tile->end - from);
		reached = tile->end;
	}
	add_gap(painter, reached, grid->columns);
	while (line->len > line_start && line->data[line->len - 1] == ' ')
		line->len--;
	if (line->len > line_start)
		buf_add_char(line, '\n');
}

struct signs rows_write(const struct screen *screen, const struct grid *grid, struct output *out)
{
	struct painter painter = { screen, grid, &out->buf,
				   .cover = xcalloc(grid->columns, sizeof(float)) };
	struct row_start *starts = find_row_starts(grid);

	for (uint32_t i = 0; i < grid->row_count; i++) {
		uint32_t row = screen->graph->settings->inverted ? i : grid->row_count - 1 - i;

		add_row(&painter, starts[row], starts[row + 1]);
		output_drain(out);
	}
	free(starts);
	free(painter.cover);
	buf_deinit(&painter.figure);
	buf_deinit(&painter.scratch);
	return painter.signs;
}
