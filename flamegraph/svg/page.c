#include "flamegraph/svg/page.h"

#include <math.h>

#define DEFAULT_WIDTH 1200
#define DEFAULT_FONT_SIZE 12
#define DEFAULT_ROW_HEIGHT 16
/* Rows tighten down to this, if that brings all the wide frames onto the first screen. */
#define TIGHT_ROW_HEIGHT 13
/* With less, underscores touch the next row, and vanish in the dark theme. */
#define ROW_PADDING 3
#define FIRST_SCREEN_HEIGHT 800
#define SCREEN_ROWS_MIN 10

size_t page_columns(const struct page *page, double width, double font_size)
{
	return (size_t)fmax(0, width / (font_size * page->graph->settings->font_width));
}

static void end_warning_line(struct page *page, struct buf *line)
{
	if (line->len)
		vec_push(&page->warning_lines, arena_copy_str(&page->caption.arena, buf_str(line)));
	line->len = 0;
}

static void wrap_warnings(struct page *page)
{
	double width = page->graph->settings->width ? page->width : PAGE_FLUID_WIDTH_MIN;
	size_t columns = page_columns(page, width - 2 * PAGE_MARGIN, page->text_size);
	struct buf line = { 0 };

	vec_foreach (warning, &page->caption.warnings) {
		if (line.len + strlen(OVERVIEW_SEPARATOR) + warning->len > columns)
			end_warning_line(page, &line);
		buf_add(&line, line.len                    ? STR(OVERVIEW_SEPARATOR)
			       : page->warning_lines.count ? STR("")
							   : STR("Note: "));
		buf_add(&line, *warning);
	}
	end_warning_line(page, &line);
	buf_deinit(&line);
}

static struct resolution resolution_of(const struct page *page)
{
	const struct min_width *least = &page->graph->settings->min_width;
	double total = graph_total(page->graph);
	double pixel = total / (page->width - 2 * PAGE_MARGIN);

	if (least->is_percent)
		return (struct resolution){ pixel, total * least->value / 100 };
	return (struct resolution){ pixel,
				    pixel * (least->is_given ? least->value : PAGE_BOX_WIDTH_MIN) };
}

/* Returns whether the rows fit on the first screen. */
static bool try_row_height(struct page *page, double row_height)
{
	double room =
		FIRST_SCREEN_HEIGHT - page->header_height - page->footer_height - PAGE_CUT_HEIGHT;

	page->row_height = row_height;
	page->screen_rows = (uint32_t)fmax(SCREEN_ROWS_MIN, room / row_height);
	page->row_count = layout_row_count(&page->layout, page->screen_rows);
	return page->row_count <= page->screen_rows;
}

static void choose_rows(struct page *page)
{
	const struct settings *settings = page->graph->settings;

	page->label_size = page->text_size;
	if (settings->row_height || settings->font_size > 0) {
		/* Where only one of the two is given, the other follows, so that labels fit. */
		try_row_height(page, settings->row_height ? settings->row_height
							  : fmax(DEFAULT_ROW_HEIGHT,
								 ceil(page->text_size * 4 / 3)));
		if (settings->font_size <= 0)
			page->label_size =
				fmax(1, fmin(page->text_size, page->row_height - ROW_PADDING));
		return;
	}
	for (int height = DEFAULT_ROW_HEIGHT; height >= TIGHT_ROW_HEIGHT; height--) {
		if (!try_row_height(page, height))
			continue;
		page->label_size = fmin(DEFAULT_FONT_SIZE, height - ROW_PADDING);
		return;
	}
	try_row_height(page, DEFAULT_ROW_HEIGHT);
}

void page_init(struct page *page, const struct graph *graph)
{
	const struct settings *settings = graph->settings;
	double text_size = settings->font_size > 0 ? settings->font_size : DEFAULT_FONT_SIZE;

	*page = (struct page){
		.graph = graph,
		.width = settings->width ? settings->width : DEFAULT_WIDTH,
		.text_size = text_size,
		.title_size = text_size + 5,
		.line_height = ceil(text_size * 1.5),
		.footer_height = ceil(text_size) + 14,
	};
	caption_init(&page->caption, graph);
	wrap_warnings(page);

	size_t lines = (page->caption.subtitle.len > 0) + page->warning_lines.count;
	page->header_height = ceil(page->title_size) + 17 + (double)lines * page->line_height;

	layout_init(&page->layout, graph, resolution_of(page));
	choose_rows(page);
	page->height = page->header_height + PAGE_CUT_HEIGHT + page->row_count * page->row_height +
		       page->footer_height;
	layout_find_dust(&page->layout, page->row_count, &page->dust);
	layout_find_cuts(&page->layout, page->row_count, &page->cuts);
}

void page_deinit(struct page *page)
{
	caption_deinit(&page->caption);
	layout_deinit(&page->layout);
	vec_deinit(&page->dust);
	vec_deinit(&page->cuts);
	vec_deinit(&page->warning_lines);
}

double page_y(const struct page *page, uint32_t depth)
{
	if (page->graph->settings->inverted)
		return page->header_height + depth * page->row_height;
	return page->height - page->footer_height - (depth + 1) * page->row_height;
}

double page_box_height(const struct page *page)
{
	return page->row_height > 2 ? page->row_height - 1 : page->row_height;
}

double page_baseline(const struct page *page)
{
	return ceil(page_box_height(page) / 2 + page->label_size * 0.3) - 1;
}
