/* A graph in text, for a terminal or a log: a heading, the rows and a key. */
#include <unistd.h>

#include "flamegraph/model/caption.h"
#include "flamegraph/model/format.h"
#include "flamegraph/model/legend.h"
#include "flamegraph/text/screen.h"

#define DEFAULT_COLUMNS 100
#define DEFAULT_ROWS 50
#define ROWS_MIN 6
/* The row of specks on top, and the next prompt. */
#define SPARE_ROWS 2
#define KEY_GAP 2

#define SKIP_KEY SKIP_SIGN " after skipped frames"
#define SPECK_KEY SPECK_SIGN " more frames"
#define SVG_HINT "For the whole graph, add -o flame.svg and open that in a browser."

/* Text that flows into lines of the screen's width. */
struct flow {
	const struct screen *screen;
	struct buf text;
	size_t used; /* cells of the last line */
	uint32_t line_count;
};

static void end_line(struct flow *flow)
{
	if (!flow->used)
		return;
	buf_add_char(&flow->text, '\n');
	flow->line_count++;
	flow->used = 0;
}

/* Makes room for that many cells, after a gap or on a new line. */
static void advance(struct flow *flow, size_t gap, size_t cells)
{
	if (flow->used + gap + cells > flow->screen->columns)
		end_line(flow);
	if (flow->used)
		buf_printf(&flow->text, "%*s", (int)gap, "");
	flow->used += (flow->used ? gap : 0) + cells;
}

/* Keeps the text on one line, and cuts it if it is longer than that. */
static void add_piece(struct flow *flow, size_t gap, struct str text, const char *style)
{
	const struct screen *screen = flow->screen;
	struct buf piece = { 0 };

	advance(flow, gap, cells_add_label(&piece, &screen->ruler, text, STR(""), screen->columns));
	terminal_start_style(&screen->terminal, &flow->text, style);
	buf_add(&flow->text, buf_str(&piece));
	terminal_end_style(&screen->terminal, &flow->text, style);
	buf_deinit(&piece);
}

static void add_words(struct flow *flow, size_t gap, struct str text, const char *style)
{
	for (; text.len; gap = 1)
		add_piece(flow, gap, str_take_word(&text), style);
}

static void add_heading(struct flow *flow)
{
	struct caption caption;

	caption_init(&caption, flow->screen->graph);
	add_piece(flow, 0, caption.title, STYLE_BOLD);
	add_words(flow, KEY_GAP, caption.summary, STYLE_PLAIN);
	if (caption.subtitle.len)
		add_piece(flow, KEY_GAP, caption.subtitle, STYLE_BOLD);
	end_line(flow);
	vec_foreach (warning, &caption.warnings) {
		add_piece(flow, 1, warning == caption.warnings.items ? STR("Note:") : STR("\u00b7"),
			  STYLE_YELLOW);
		add_words(flow, 1, *warning, STYLE_YELLOW);
	}
	end_line(flow);
	caption_deinit(&caption);
}

static void add_colors(struct flow *flow)
{
	struct legend legend = legend_of(flow->screen->graph);

	for (const struct legend_key *key = legend.keys; key < legend.keys + legend.count; key++) {
		const char *sign = strcmp(key->class, "new") == 0       ? "*"
				   : strcmp(key->class, "removed") == 0 ? "/"
									: " ";

		advance(flow, 1, 1 + strlen(key->word) + 1);
		screen_start_fill(flow->screen, &flow->text, key->color);
		buf_printf(&flow->text, "%s%s ", sign, key->word);
		terminal_end_style(&flow->screen->terminal, &flow->text, STYLE_BOLD);
	}
}

static void add_key(struct flow *flow, struct signs signs, bool is_terminal)
{
	static const char *const changes[] = { "+ more", "- less", "* new", "/ removed" };
	const struct screen *screen = flow->screen;

	if (screen->terminal.has_color)
		add_colors(flow);
	for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
		if (screen->graph->sides && !screen->terminal.has_color)
			add_piece(flow, KEY_GAP, str_from(changes[i]), STYLE_PLAIN);
	}
	if (signs.has_skips)
		add_piece(flow, KEY_GAP, STR(SKIP_KEY), STYLE_FAINT);
	if (signs.has_specks)
		add_piece(flow, KEY_GAP, STR(SPECK_KEY), STYLE_FAINT);
	end_line(flow);
	if (is_terminal)
		add_words(flow, 0, STR(SVG_HINT), STYLE_PLAIN);
	end_line(flow);
}

static uint32_t choose_columns(const struct settings *settings, const struct terminal *terminal)
{
	size_t columns = terminal->columns == SIZE_MAX ? DEFAULT_COLUMNS : terminal->columns;

	/* Unless text was asked for, --width may have been meant in pixels. */
	if (settings->width && (settings->format || settings->width < columns))
		return settings->width;
	return columns < TEXT_WIDTH_MIN ? TEXT_WIDTH_MIN
	       : columns > WIDTH_MAX    ? WIDTH_MAX
					: (uint32_t)columns;
}

static uint32_t choose_rows(const struct screen *screen, uint32_t heading_rows, bool is_terminal)
{
	struct flow longest_key = { .screen = screen };

	if (screen->graph->settings->full_height)
		return UINT32_MAX;
	if (screen->terminal.rows == SIZE_MAX)
		return DEFAULT_ROWS;
	add_key(&longest_key, (struct signs){ true, true }, is_terminal);
	buf_deinit(&longest_key.text);

	uint32_t taken = heading_rows + longest_key.line_count + SPARE_ROWS;
	return screen->terminal.rows > taken + ROWS_MIN ? (uint32_t)screen->terminal.rows - taken
							: ROWS_MIN;
}

static bool has_true_color(void)
{
	const char *depth = getenv("COLORTERM");

	return depth && (strcmp(depth, "truecolor") == 0 || strcmp(depth, "24bit") == 0);
}

static void write_text(const struct graph *graph, struct output *out)
{
	struct screen screen = { graph, terminal_at(out->fd), .has_true_color = has_true_color() };
	struct flow heading = { .screen = &screen }, key = { .screen = &screen };
	bool is_terminal = isatty(out->fd);
	struct grid grid;

	screen.columns = choose_columns(graph->settings, &screen.terminal);
	ruler_init(&screen.ruler);
	add_heading(&heading);
	output_write(out, buf_str(&heading.text));
	grid_init(&grid, graph, screen.columns,
		  choose_rows(&screen, heading.line_count, is_terminal));
	add_key(&key, rows_write(&screen, &grid, out), is_terminal);
	output_write(out, buf_str(&key.text));
	grid_deinit(&grid);
	buf_deinit(&heading.text);
	buf_deinit(&key.text);
	ruler_deinit(&screen.ruler);
}

const struct format format_text = { .name = "text", .write = write_text };
